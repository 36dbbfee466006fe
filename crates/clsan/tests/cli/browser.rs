//! What headless Chromium shows of a page.

use serde::Deserialize;

use crate::sandbox::{Ran, Sandbox};

/// Reports run no script, so this one looks at the page from outside its frame.
const OBSERVER: &str = r#"<!DOCTYPE html><meta charset="utf-8">
<iframe src="page.html" width="1000" height="800"></iframe><pre></pre>
<script>
onload = () => {
  const describe = element => {
    const {left, right, top, bottom} = element.getBoundingClientRect();
    return {text: element.innerText ?? element.textContent, left, right, top, bottom};
  };
  const shown = selector => [...frames[0].document.querySelectorAll(selector)]
    .filter(element => element.checkVisibility()).map(describe);
  const seen = JSON.stringify(SELECTORS.map(shown));
  const escape = letter => "\\u" + letter.charCodeAt(0).toString(16).padStart(4, "0");
  document.querySelector("pre").textContent = seen.replace(/[<>&\u00a0]/g, escape);
};
</script>"#;

/// An element that is visible, with its edges in pixels.
#[derive(Debug, Deserialize)]
pub struct Shown {
    pub text: String,
    pub left: f64,
    pub right: f64,
    pub top: f64,
    pub bottom: f64,
}

/// Opens the sandbox's `page.html`, and gives what each CSS selector finds there.
pub fn look<const N: usize>(sandbox: &Sandbox, selectors: [&str; N]) -> [Vec<Shown>; N] {
    let selectors = serde_json::to_string(&selectors[..]).unwrap();
    sandbox.write("observer.html", &OBSERVER.replace("SELECTORS", &selectors));
    let mut chromium = sandbox.command("timeout");
    chromium.args(["120s", "chromium", "--headless", "--disable-gpu", "--no-first-run"]);
    chromium.args(["--disable-background-networking", "--disable-component-update"]);
    chromium.args(["--disable-quic", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND"]);
    // SAFETY: `geteuid` has no preconditions.
    if unsafe { libc::geteuid() } == 0 {
        // It will not start as root otherwise.
        chromium.arg("--no-sandbox");
    }
    chromium.arg(format!("--user-data-dir={}", sandbox.path("profile").display()));
    chromium.args(["--allow-file-access-from-files", "--dump-dom", "observer.html"]);
    let ran = Ran::from(&mut chromium);
    assert_eq!(ran.status, Some(0), "Chromium failed; run `cargo xtask setup`\n{}", ran.stderr);
    let seen = ran.stdout.split_once("<pre>").and_then(|(_, rest)| rest.split_once("</pre>"));
    let seen: Vec<_> = serde_json::from_str(seen.expect(&ran.stderr).0).expect(&ran.stdout);
    seen.try_into().unwrap()
}

pub fn texts(elements: &[Shown]) -> Vec<&str> {
    elements.iter().map(|element| element.text.trim()).collect()
}
