//! The C ABI as its users meet it: through the header, a compiler and the built libraries.

mod header;
