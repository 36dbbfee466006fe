fn main() {
    // Loaders close the library while drivers still hold pointers into it.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
}
