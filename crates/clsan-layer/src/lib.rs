//! The library that runs inside the application.
