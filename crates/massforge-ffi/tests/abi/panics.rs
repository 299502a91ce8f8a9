//! A panic stops at the boundary and poisons its world. Only Rust can raise one, so this calls the
//! ABI by its symbols, with a callback that panics.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_void};
use std::ptr::null_mut;

use massforge_ffi as _;

type Object = *mut c_void;
type Callback = unsafe extern "C-unwind" fn(Object, Object, *const c_void, usize);

/// The leading fields of an `MfAction`, which are a valid version of it.
#[repr(C, align(8))]
struct Call([u32; 4], [u64; 2]);

unsafe extern "C" {
    fn mf_rules_parse(toml: *const c_char, rules: &mut Object) -> i32;
    fn mf_rules_find(rules: Object, kind: u32, name: *const c_char, id: &mut u32) -> i32;
    fn mf_rules_destroy(rules: Object) -> i32;
    fn mf_world_create(rules: Object, seed: u64, world: &mut Object) -> i32;
    fn mf_world_spawn(world: Object, spawn: &[u32; 2], entity: &mut [u64; 2]) -> i32;
    fn mf_world_define_action(world: Object, name: *const c_char, f: Callback, user: Object)
    -> i32;
    fn mf_world_perform(world: Object, action: *const Call, outcome: Object) -> i32;
    fn mf_call_perform(call: Object, action: *const Call, outcome: Object) -> i32;
    fn mf_world_flush(world: Object) -> i32;
    fn mf_world_destroy(world: Object) -> i32;
    fn mf_last_error() -> *const c_char;
}

const KIND_TEMPLATE: u32 = 5;
const KIND_HOST_ACTION: u32 = 8;
const DO_CALL: u32 = 20;
const PANIC: i32 = -10;
const POISONED: i32 = -11;

extern "C-unwind" fn explode(_: Object, _: Object, _: *const c_void, _: usize) {
    panic!("boom");
}

/// Performs the action in `user`, and carries on as if that had worked.
unsafe extern "C-unwind" fn relay(user: Object, call: Object, _: *const c_void, _: usize) {
    // SAFETY: `user` is the test's action, which outlives the world.
    unsafe { mf_call_perform(call, user.cast(), null_mut()) };
}

/// Runs a host action that ends in a panic, and gives the message.
fn poison_by(name: &CStr) -> String {
    let toml = c"host.actions = ['explode', 'relay']\ntemplates.orc = {}";
    let (mut rules, mut world, mut orc) = (null_mut(), null_mut(), [0; 2]);
    // SAFETY: each call is made as the header declares it, with live objects.
    unsafe {
        assert_eq!(mf_rules_parse(toml.as_ptr(), &mut rules), 0);
        assert_eq!(mf_world_create(rules, 0, &mut world), 0);
        let find = |kind, name: &CStr| {
            let mut id = 0;
            assert_eq!(mf_rules_find(rules, kind, name.as_ptr(), &mut id), 0);
            id
        };
        assert_eq!(mf_world_spawn(world, &[8, find(KIND_TEMPLATE, c"orc")], &mut orc), 0);
        let call = |name| Call([32, DO_CALL, find(KIND_HOST_ACTION, name), 0], orc);
        let mut inner = call(c"explode");
        let user = (&raw mut inner).cast();
        assert_eq!(mf_world_define_action(world, c"explode".as_ptr(), explode, null_mut()), 0);
        assert_eq!(mf_world_define_action(world, c"relay".as_ptr(), relay, user), 0);

        assert_eq!(mf_world_perform(world, &call(name), null_mut()), PANIC);
        let message = CStr::from_ptr(mf_last_error()).to_string_lossy().into_owned();
        assert_eq!(mf_world_flush(world), POISONED);
        assert_eq!((mf_world_destroy(world), mf_rules_destroy(rules)), (0, 0));
        message
    }
}

#[test]
fn a_panic_becomes_a_status_and_poisons_the_world() {
    assert_eq!(poison_by(c"explode"), "the library panicked: boom");
}

#[test]
fn so_does_one_under_a_callback_that_ignores_it() {
    assert_eq!(poison_by(c"relay"), "the library panicked: a call from a callback panicked");
}
