//! The `arithmetic` and `float` checks: the tests at which a value gets its marks. From there on
//! those travel as the marks of an unset value do.

pub mod births;
pub mod formulas;
pub mod hazards;
pub mod texts;
