//! The caller's pointers, and every access through them.
//!
//! Each type here is a raw pointer to C, and the header spells it so. Rust code cannot make one that
//! is not null, so holding one is proof of the promise that the header asks for: it is null, or valid
//! for its type and its count until the call returns. The crate's part is to pass each array the
//! [`Count`] that came with it, and to keep no pointer past its call.
//!
//! Structs and arrays are copied in and out, so they may be unaligned, and an output may overlap them.
//! Strings and the library's own objects are borrowed for the call.

use std::ffi::{CStr, c_char, c_void};
use std::marker::PhantomData;
use std::ops::Range;
use std::ptr;

use crate::status::{
    Error, MF_ERROR_NULL, MF_ERROR_SHORT_BUFFER, MF_ERROR_UTF8, MF_ERROR_VERSION, Result,
};

fn require(is_null: bool, name: &str) -> Result {
    if is_null { Err(Error::new(MF_ERROR_NULL, format_args!("`{name}` is null"))) } else { Ok(()) }
}

/// Writes as much of `value` as fits in `size` bytes, and zeroes the fields that only the caller has.
///
/// # Safety
/// `to` is valid for writes of `size` bytes.
unsafe fn write_resized<T>(to: *mut u8, size: usize, value: &T) {
    let shared = size.min(size_of::<T>());
    // SAFETY: `value` is ours, so apart from `to`, and both have `shared` bytes. The rest is in `size`.
    unsafe {
        ptr::copy_nonoverlapping(ptr::from_ref(value).cast(), to, shared);
        to.add(shared).write_bytes(0, size - shared);
    }
}

/// The `size_t` that says how long an array, or each of its elements, is.
///
/// cbindgen:ignore
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub struct Count(usize);

impl Count {
    pub(crate) fn get(self) -> usize {
        self.0
    }

    /// Checks an array of this many elements, which may be null only if it is empty.
    fn check(self, is_null: bool, element_size: usize, name: &str) -> Result {
        require(is_null && self.0 > 0, name)?;
        if self.0 > isize::MAX as usize / element_size {
            return Err(Error::argument(format_args!("`{name}` cannot have {} elements", self.0)));
        }
        Ok(())
    }
}

/// A NUL-terminated `const char *`.
///
/// cbindgen:ignore
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Text(*const c_char);

impl Default for Text {
    fn default() -> Self {
        Self(ptr::null())
    }
}

impl Text {
    pub(crate) fn read(&self, name: &str) -> Result<&str> {
        require(self.0.is_null(), name)?;
        // SAFETY: it is not null, so the caller promises a terminated string for this call.
        let text = unsafe { CStr::from_ptr(self.0) }.to_str();
        text.map_err(|why| Error::new(MF_ERROR_UTF8, format_args!("`{name}` is not UTF-8: {why}")))
    }

    pub(crate) fn optional(&self, name: &str) -> Result<Option<&str>> {
        (!self.0.is_null()).then(|| self.read(name)).transpose()
    }
}

/// A `const T *` to an object that the library made.
///
/// cbindgen:ignore
#[repr(transparent)]
pub struct Ref<T>(*const T);

impl<T> Default for Ref<T> {
    fn default() -> Self {
        Self(ptr::null())
    }
}

impl<T> Ref<T> {
    pub(crate) fn is_null(&self) -> bool {
        self.0.is_null()
    }

    pub(crate) fn get(&self, name: &str) -> Result<&T> {
        require(self.0.is_null(), name)?;
        // SAFETY: it is not null, so the caller promises a live object, and those are only ever shared.
        Ok(unsafe { &*self.0 })
    }
}

/// The same without `const`, for a call that changes the object through its lock.
///
/// cbindgen:ignore
#[repr(transparent)]
pub struct Mut<T>(Ref<T>);

impl<T> Mut<T> {
    pub(crate) fn get(&self, name: &str) -> Result<&T> {
        self.0.get(name)
    }
}

/// A `T *` that the library made with [`OutObject::give`], and that the caller gives back for good.
///
/// cbindgen:ignore
#[repr(transparent)]
pub struct Owned<T>(*mut T);

impl<T> Owned<T> {
    /// Drops the object, unless `check` objects. Null is nothing to drop.
    pub(crate) fn destroy(self, check: impl FnOnce(&T) -> Result) -> Result {
        // SAFETY: the caller promises null or a live object, and those are only ever shared.
        if let Some(object) = unsafe { self.0.as_ref() } {
            check(object)?;
            // SAFETY: it came from `Box::into_raw`, and the caller promises never to use it again.
            drop(unsafe { Box::from_raw(self.0) });
        }
        Ok(())
    }
}

/// A `const T *` to one struct that states its size.
///
/// cbindgen:ignore
#[repr(transparent)]
pub struct In<T>(*const T);

impl<T> In<T> {
    /// Fields that the caller's version lacks are zero. Those that ours lacks must be.
    pub(crate) fn read(&self, name: &str) -> Result<T>
    where
        T: Growing,
    {
        require(self.0.is_null(), name)?;
        // SAFETY: every version of the struct begins with its size.
        let size = plausible::<T>(unsafe { self.0.cast::<u32>().read_unaligned() } as usize, name)?;
        // SAFETY: the caller promises that many bytes, and they are only read here.
        let bytes = unsafe { std::slice::from_raw_parts(self.0.cast::<u8>(), size) };
        let (known, newer) = bytes.split_at(size.min(size_of::<T>()));
        if newer.iter().any(|&byte| byte != 0) {
            let message = format!("`{name}` sets a field that this version of the library lacks");
            return Err(Error::new(MF_ERROR_VERSION, message));
        }
        let mut value = T::default();
        // SAFETY: `known` fits in a `T`, and `Growing` says that any bytes make one.
        unsafe { ptr::copy_nonoverlapping(known.as_ptr(), (&raw mut value).cast(), known.len()) };
        Ok(value)
    }
}

/// A `const T *` to an array of structs that each state their size.
///
/// cbindgen:ignore
#[repr(transparent)]
pub struct InEach<T>(*const T);

impl<T> Default for InEach<T> {
    fn default() -> Self {
        Self(ptr::null())
    }
}

impl<T> InEach<T> {
    pub(crate) fn read(&self, count: Count, name: &str) -> Result<Vec<T>>
    where
        T: Growing,
    {
        count.check(self.0.is_null(), MAX_STRUCT_SIZE, name)?;
        let mut next = self.0;
        let read = |_| {
            let value = In(next).read(name)?;
            // SAFETY: the caller promises `count` structs in a row, and this one's size was just checked.
            next = unsafe { next.byte_add(next.cast::<u32>().read_unaligned() as usize) };
            Ok(value)
        };
        (0..count.0).map(read).collect()
    }
}

/// A `const T *` to an array.
///
/// cbindgen:ignore
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct InArray<T>(*const T);

impl<T> Default for InArray<T> {
    fn default() -> Self {
        Self(ptr::null())
    }
}

impl<T: Copy> InArray<T> {
    pub(crate) fn read(self, count: Count, name: &str) -> Result<impl Iterator<Item = T> + use<T>> {
        count.check(self.0.is_null(), size_of::<T>(), name)?;
        // SAFETY: the caller promises `count` elements.
        Ok((0..count.0).map(move |index| unsafe { self.0.add(index).read_unaligned() }))
    }

    /// The one element, unless the pointer is null.
    pub(crate) fn single(self) -> Option<T> {
        self.read(Count(1), "").ok()?.next()
    }

    pub(crate) fn to_vec(self, count: Count, name: &str) -> Result<Vec<T>> {
        self.read(count, name).map(Iterator::collect)
    }
}

/// A `T *` that takes one result. It is checked before the work is done, so that no result is lost.
///
/// cbindgen:ignore
#[repr(transparent)]
pub struct Out<T>(*mut T);

/// An output that is ready to be written, or one that the caller does not want.
pub(crate) struct Slot<T>(*mut T);

impl<T> Out<T> {
    pub(crate) fn required(self, name: &str) -> Result<Slot<T>> {
        require(self.0.is_null(), name)?;
        Ok(self.optional())
    }

    pub(crate) fn optional(self) -> Slot<T> {
        Slot(self.0)
    }

    /// The whole job of a query, which has nothing to lose.
    pub(crate) fn answer(self, name: &str, value: T) -> Result {
        self.required(name).map(|slot| slot.put(value))
    }
}

impl<T> Slot<T> {
    pub(crate) fn put(&self, value: T) {
        if !self.0.is_null() {
            // SAFETY: it is not null, so the caller promises room for a `T`.
            unsafe { self.0.write_unaligned(value) };
        }
    }
}

/// A `T **` that takes a new object.
///
/// cbindgen:ignore
#[repr(transparent)]
pub struct OutObject<T>(Out<*mut T>);

impl<T> OutObject<T> {
    /// Hands over what `make` makes, or null if that fails.
    pub(crate) fn give(self, name: &str, make: impl FnOnce() -> Result<T>) -> Result {
        let slot = self.0.required(name)?;
        slot.put(ptr::null_mut());
        make().map(|object| slot.put(Box::into_raw(Box::new(object))))
    }
}

/// A `T *` to one struct whose size the caller has set.
///
/// cbindgen:ignore
#[repr(transparent)]
pub struct OutSized<T>(*mut T);

impl<T> OutSized<T> {
    /// What writes it, or does nothing if it is null. The size stays as the caller set it.
    pub(crate) fn optional(self, name: &str) -> Result<impl FnOnce(T) + use<T>>
    where
        T: Growing,
    {
        let stated = self.0.cast::<u32>();
        // SAFETY: it is not null, and every version of the struct begins with its size.
        let size = (!stated.is_null()).then(|| unsafe { stated.read_unaligned() });
        size.map(|size| plausible::<T>(size as usize, name)).transpose()?;
        Ok(move |value| {
            let Some(size) = size else { return };
            // SAFETY: the caller promises `size` bytes, which are at least the size field's.
            unsafe {
                write_resized(stated.cast(), size as usize, &value);
                stated.write_unaligned(size);
            }
        })
    }

    pub(crate) fn answer(self, name: &str, value: T) -> Result
    where
        T: Growing,
    {
        require(self.0.is_null(), name)?;
        self.optional(name).map(|put| put(value))
    }
}

/// A `T *` to an array that takes results.
///
/// cbindgen:ignore
#[repr(transparent)]
pub struct OutArray<T>(*mut T);

/// A checked array of the caller's, which is filled from its start.
pub(crate) struct Buffer<T> {
    start: *mut T,
    capacity: usize,
    element_size: usize,
    /// What was pushed, even past the capacity.
    len: usize,
}

impl<T> OutArray<T> {
    pub(crate) fn buffer(self, capacity: Count, name: &str) -> Result<Buffer<T>> {
        self.sized_buffer(capacity, Count(size_of::<T>()), name)
    }

    /// A buffer that takes nothing if the pointer is null.
    pub(crate) fn optional(self, capacity: Count, name: &str) -> Result<Buffer<T>> {
        let capacity = if self.0.is_null() { Count(0) } else { capacity };
        self.buffer(capacity, name)
    }

    /// A buffer of the caller's version of a struct that can grow.
    pub(crate) fn sized_buffer(
        self,
        capacity: Count,
        element_size: Count,
        name: &str,
    ) -> Result<Buffer<T>> {
        let element_size = plausible::<T>(element_size.0, name)?;
        capacity.check(self.0.is_null(), element_size, name)?;
        Ok(Buffer { start: self.0, capacity: capacity.0, element_size, len: 0 })
    }
}

impl<T> Buffer<T> {
    #[inline(always)]
    pub(crate) fn push(&mut self, value: T) {
        if self.len < self.capacity {
            // SAFETY: the caller promises `capacity` elements of `element_size` bytes, and this is one.
            unsafe {
                let place = self.start.byte_add(self.len * self.element_size);
                if self.element_size == size_of::<T>() {
                    place.write_unaligned(value);
                } else {
                    write_resized(place.cast(), self.element_size, &{ value });
                }
            }
        }
        self.len += 1;
    }

    /// Writes those that fit, and says how many there are.
    pub(crate) fn fill(mut self, values: impl IntoIterator<Item = T>, count: Out<usize>) -> Result {
        let count = count.required("count")?;
        values.into_iter().for_each(|value| self.push(value));
        self.report(self.len, &count)
    }

    /// Writes all or nothing, and says how long they are.
    pub(crate) fn copy(self, values: &[T], length: Out<usize>) -> Result
    where
        T: Copy,
    {
        self.report(values.len(), &length.required("length")?)?;
        if !values.is_empty() && self.element_size == size_of::<T>() {
            // SAFETY: `report` found room for them all, and `values` is ours, so apart from the buffer.
            unsafe {
                let (from, to) = (values.as_ptr().cast::<u8>(), self.start.cast());
                ptr::copy_nonoverlapping(from, to, size_of_val(values));
            }
        }
        Ok(())
    }

    fn report(&self, needed: usize, count: &Slot<usize>) -> Result {
        count.put(needed);
        if needed <= self.capacity {
            return Ok(());
        }
        let message = format!("the buffer has room for {}, but needs {needed}", self.capacity);
        Err(Error::new(MF_ERROR_SHORT_BUFFER, message))
    }
}

impl OutArray<c_char> {
    /// Writes a string and its NUL, or nothing.
    pub(crate) fn text(self, text: &str, capacity: Count, length: Out<usize>) -> Result {
        let terminated: Vec<_> = text.bytes().chain([0]).map(|byte| byte as c_char).collect();
        self.buffer(capacity, "text")?.copy(&terminated, length)
    }
}

/// One of your arrays, for a call that fills several. `MF_LIST(array)` makes one. It will never grow.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct MfList {
    items: *mut c_void,
    capacity: Count,
    /// The `sizeof` of one item.
    element_size: Count,
    /// Takes the full number of items, even if `capacity` is less.
    count: usize,
}

/// An `MfList *` of `T`s, which may be null for a list that the caller does not want.
///
/// cbindgen:ignore
#[repr(transparent)]
pub struct OutList<T>(*mut MfList, PhantomData<T>);

/// A checked [`OutList`].
pub(crate) struct List<T> {
    buffer: Buffer<T>,
    count: Slot<usize>,
}

impl<T> OutList<T> {
    pub(crate) fn open(self, name: &str) -> Result<List<T>> {
        if self.0.is_null() {
            let buffer = OutArray(ptr::null_mut()).buffer(Count(0), name)?;
            return Ok(List { buffer, count: Slot(ptr::null_mut()) });
        }
        // SAFETY: it is not null, so the caller promises a list, whose array is as it says.
        let (list, count) = unsafe { (self.0.read_unaligned(), &raw mut (*self.0).count) };
        let buffer =
            OutArray(list.items.cast()).sized_buffer(list.capacity, list.element_size, name)?;
        Ok(List { buffer, count: Slot(count) })
    }
}

impl<T> List<T> {
    /// Appends what fits, and says where it is.
    pub(crate) fn extend(&mut self, values: impl IntoIterator<Item = T>) -> Range<u32> {
        let start = self.buffer.len as u32;
        values.into_iter().for_each(|value| self.buffer.push(value));
        start..self.buffer.len as u32
    }

    /// Says how many there are.
    pub(crate) fn close(self) -> Result {
        if self.count.0.is_null() {
            Ok(())
        } else {
            self.buffer.report(self.buffer.len, &self.count)
        }
    }
}

/// No struct will grow this large, so a larger size was never set.
const MAX_STRUCT_SIZE: usize = 1024;

/// A struct whose first field is its `u32` size.
///
/// # Safety
/// It is `repr(C)`, and holds only integers, the types of `pointers` and structs of those.
pub(crate) unsafe trait Growing: Default {}

/// Implements [`Growing`]. It stands right below the struct, where its conditions can be seen to hold.
macro_rules! growing {
    ($name:ident) => {
        const _: () = assert!(std::mem::offset_of!($name, size) == 0);
        // SAFETY: it is a `repr(C)` struct of such fields, as the header shows.
        unsafe impl $crate::pointers::Growing for $name {}
    };
}

pub(crate) use growing;

/// The size of the caller's version of `T`, if any version can have it.
pub(crate) fn plausible<T>(size: usize, name: &str) -> Result<usize> {
    if (1..=MAX_STRUCT_SIZE).contains(&size) && size.is_multiple_of(align_of::<T>()) {
        return Ok(size);
    }
    Err(Error::argument(format_args!("the size of `{name}` is {size}; set it with sizeof")))
}

/// The `void *` that a callback is given back.
///
/// cbindgen:ignore
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct UserData(*mut std::ffi::c_void);

// SAFETY: it is never read here, only passed to a callback on the thread that the host called from.
unsafe impl Send for UserData {}
// SAFETY: as for `Send`.
unsafe impl Sync for UserData {}
