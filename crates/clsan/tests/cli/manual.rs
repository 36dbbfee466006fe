//! Completions and manual pages.

use crate::sandbox::{Ran, Sandbox};

#[test]
fn bash_completes_commands_and_their_options() {
    let sandbox = Sandbox::new();
    sandbox.write("script", &sandbox.run(&["completions", "bash"]).exits(0).stdout);
    let complete = |words: &str| {
        let script = format!(
            "source ./script; COMP_WORDS=({words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _clsan clsan \"${{COMP_WORDS[-1]}}\" \"${{COMP_WORDS[-2]}}\"; echo \"${{COMPREPLY[@]}}\""
        );
        Ran::from(sandbox.command("bash").args(["-c", &script])).exits(0).stdout
    };
    assert_eq!(complete("clsan dev"), "devices\n");
    assert_eq!(complete("clsan run --shadow"), "--shadow-limit\n");
    assert!(!complete("clsan ''").contains("worker"));
}

#[test]
fn each_command_has_a_manual_page() {
    let sandbox = Sandbox::new();
    sandbox.run(&["man", "man/man1"]).exits(0);
    assert!(sandbox.read("man/man1/clsan.1").contains(r"clsan\-run(1)"));
    assert!(sandbox.read("man/man1/clsan-run.1").contains(r"\-\-fail\-fast"));

    sandbox.write("file", "");
    sandbox.run(&["man", "file/man1"]).exits(2).says("cannot write to file/man1");
}
