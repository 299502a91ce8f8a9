//! Floats as the program writes them.

/// To the engine's six decimals, and never a negative zero.
pub fn rounded(value: f64) -> f64 {
    (value * 1e6).round() / 1e6 + 0.0
}
