//! One project as people save them: spaces and accents in its paths, and files from Windows.

use std::fs;

use crate::sandbox::Sandbox;

const FOLDER: &str = "my lib ü";
const HEADER: &str = "my lib ü/put é.h";
const KERNEL: &str = "the kernel é.cl";

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .write(KERNEL, "\u{feff}#include \"put é.h\"\r\nkernel void k(global int *p) { put(p); }");
    let body = "void put(global int *p) { int own[2] = {0};\r\n\t/* é */ *p = own[2];\r\n}";
    fs::create_dir(sandbox.path(FOLDER)).unwrap();
    fs::write(sandbox.path(HEADER), [b"// caf\xe9\r\n", body.as_bytes()].concat()).unwrap();
    sandbox
}

#[track_caller]
fn finds_the_fault(sandbox: &Sandbox, arguments: &[&str]) {
    sandbox
        .run(arguments)
        .exits(1)
        .says(&format!("--> {HEADER}:3:15"))
        .says("/* é */ *p = own[2];");
}

#[test]
fn commands_that_take_source() {
    let sandbox = project();
    for option in [&["-I", FOLDER][..], &[&format!("-I{FOLDER}")], &[&format!("-I\"{FOLDER}\"")]] {
        finds_the_fault(&sandbox, &[&["check", KERNEL], option].concat());
        let twin = sandbox.run(&[&["instrument", KERNEL], option].concat()).exits(0).stdout;
        assert!(twin.contains("own"), "{twin}");
    }
    sandbox.run(&["build", KERNEL, "-I", FOLDER]).exits(0).says(&format!("--> {HEADER}:3:"));
}

#[test]
fn a_sim_file_with_a_quoted_folder() {
    let sandbox = project();
    fs::rename(sandbox.path(KERNEL), sandbox.path("é.cl")).unwrap();
    for options in [format!("'-I \"{FOLDER}\"'"), format!("\"-w -I\\\"{FOLDER}\\\"\"")] {
        let text = format!("# ARGS: --build-options {options}\né.cl k 1 1 1 1 1 1 <size=4> 0");
        sandbox.write("my launch é.sim", &text);
        finds_the_fault(&sandbox, &["replay", "my launch é.sim"]);
    }
}
