//! Sets the limits of the module's memory.

/// What a native main thread has, so that rules which play there play here.
const STACK_BYTES: u32 = 8 << 20;
/// A world that outgrows this gives an error, before a pool of them can exhaust the machine.
const MEMORY_BYTES: u32 = 2 << 30;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-link-arg=-zstack-size={STACK_BYTES}");
    println!("cargo::rustc-link-arg=--max-memory={MEMORY_BYTES}");
}
