//! Build options on the command line. They are spelled as for a compiler (`-cl-std=CL2.0`), which
//! clap cannot parse, so they are taken out before it looks.

use std::ffi::OsString;

use anyhow::{Result, anyhow};
use clsan_lang::BuildOptions;

const COMMANDS: [&str; 4] = ["build", "check", "instrument", "reduce"];
/// The value is either joined to these or the next word.
const WITH_VALUE: [&str; 4] = ["-D", "-U", "-I", "-include"];
const WITHOUT_VALUE: [&str; 3] = ["-w", "-Werror", "-g"];

pub const HELP: &str = "\
Build options:
  -D NAME[=VALUE]  Define a macro
  -U NAME          Undefine a macro
  -I FOLDER        Look for headers there
  -include FILE    Read that header first
  -cl-std=VERSION  CL1.0, CL1.1, CL1.2 (the default), CL2.0, CL3.0 or CL3.1
  -cl-*, -w, -Werror and -g are accepted as a driver accepts them";

/// Splits a whole command line into clap's words and the build options.
pub fn set_apart(mut words: impl Iterator<Item = OsString>) -> (Vec<OsString>, Vec<OsString>) {
    let mut others: Vec<_> = words.by_ref().take(2).collect();
    let mut options = Vec::new();
    if others.get(1).is_some_and(|command| COMMANDS.iter().any(|name| command == name)) {
        while let Some(word) = words.next() {
            let text = word.to_string_lossy().into_owned();
            if WITH_VALUE.contains(&&*text) {
                options.push(word);
                options.extend(words.next());
            } else if WITH_VALUE.iter().any(|flag| text.starts_with(flag))
                || WITHOUT_VALUE.contains(&&*text)
                || text.starts_with("-cl-")
            {
                options.push(word);
            } else {
                others.push(word);
                if text == "--" {
                    break;
                }
            }
        }
    }
    others.extend(words);
    (others, options)
}

pub fn parse(words: Vec<OsString>) -> Result<BuildOptions> {
    let words = words.into_iter().map(|word| {
        word.into_string().map_err(|word| anyhow!("the option `{}` is not UTF-8", word.display()))
    });
    Ok(BuildOptions::from_words(words.collect::<Result<Vec<_>>>()?)?)
}
