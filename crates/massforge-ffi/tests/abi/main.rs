//! The C ABI as its users meet it: through the header, a compiler and the built libraries.

mod csharp;
mod header;
mod panics;

// These drive a compiler that takes GCC's options.
#[cfg(unix)]
mod cmake;
#[cfg(unix)]
mod compiler;
#[cfg(unix)]
mod examples;
#[cfg(unix)]
mod guide;
#[cfg(unix)]
mod programs;
#[cfg(unix)]
mod releases;
