//! The options of `clBuildProgram`, as far as they bear on reading the source.

use crate::Version;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct BuildOptions {
    /// `-D` and `-U` in order, each as the directive that it stands for.
    pub directives: Vec<String>,
    pub include_folders: Vec<String>,
    pub version: Option<Version>,
    /// Everything but `-D`, `-U`, `-I` and `-include`.
    pub others: Vec<String>,
}

#[derive(Clone, Debug, thiserror::Error, PartialEq)]
pub enum OptionError {
    #[error("the build option `{0}` needs a value")]
    MissingValue(String),
    #[error("`{0}` selects a language other than OpenCL C")]
    OtherLanguage(String),
    #[error("`{0}` names no version of OpenCL C; use CL1.0, CL1.1, CL1.2, CL2.0, CL3.0 or CL3.1")]
    UnknownVersion(String),
}

impl BuildOptions {
    /// Reads an option string as an application passes it to the driver.
    pub fn parse(text: &str) -> Result<Self, OptionError> {
        Self::from_words(split_words(text))
    }

    /// The body of a macro that the standard predefines under these options.
    pub fn standard_macro(&self, name: &str) -> Option<String> {
        if name == "__FAST_RELAXED_MATH__" {
            let is_asked = self.others.iter().any(|word| word == "-cl-fast-relaxed-math");
            return is_asked.then(|| "1".to_owned());
        }
        self.version.unwrap_or(Version::CL1_2).standard_macro(name)
    }

    pub fn from_words(words: impl IntoIterator<Item = String>) -> Result<Self, OptionError> {
        let mut options = Self::default();
        let mut words = words.into_iter();
        while let Some(word) = words.next() {
            let flags = ["-D", "-U", "-I", "-include", "-x"];
            let Some(flag) = flags.into_iter().find(|flag| word.starts_with(flag)) else {
                if let Some(name) = word.strip_prefix("-cl-std=") {
                    options.version = Some(version_named(name, &word)?);
                }
                options.others.push(word);
                continue;
            };
            let value = match &word[flag.len()..] {
                "" => words.next().ok_or_else(|| OptionError::MissingValue(word.clone()))?,
                joined => joined.to_owned(),
            };
            match flag {
                "-D" => {
                    let whole = value.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
                    let value = whole.unwrap_or(&value);
                    let (name, body) = value.split_once('=').unwrap_or((value, "1"));
                    options.directives.push(format!("#define {name} {body}"));
                }
                "-U" => options.directives.push(format!("#undef {value}")),
                "-I" => options.include_folders.push(value.replace('"', "")),
                "-include" => {
                    options.directives.push(format!("#include \"{}\"", value.replace('"', "")));
                }
                _ if value == "cl" => {}
                _ => return Err(OptionError::OtherLanguage(format!("-x {value}"))),
            }
        }
        Ok(options)
    }
}

fn version_named(name: &str, word: &str) -> Result<Version, OptionError> {
    match name.to_ascii_uppercase().as_str() {
        "CL" | "CL1.0" => Ok(Version(100)),
        "CL1.1" => Ok(Version(110)),
        "CL1.2" => Ok(Version::CL1_2),
        "CL2.0" => Ok(Version::CL2_0),
        "CL3.0" => Ok(Version::CL3_0),
        "CL3.1" => Ok(Version::CL3_1),
        other if other.contains("++") => Err(OptionError::OtherLanguage(word.to_owned())),
        _ => Err(OptionError::UnknownVersion(word.to_owned())),
    }
}

/// Splits at white space outside double quotes. The quotes stay, as drivers differ on them.
fn split_words(text: &str) -> Vec<String> {
    let mut quoted = false;
    let separates = |letter: char| {
        quoted ^= letter == '"';
        !quoted && letter.is_ascii_whitespace()
    };
    text.split(separates).filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn joined_and_separate_values_mean_the_same() {
        let joined = BuildOptions::parse("-DA -DF(x)=x+1 -I\"my dir\" -cl-std=CL2.0 -w").unwrap();
        let apart = BuildOptions::parse(" -D A\n-D F(x)=x+1 -I \"my dir\" -cl-std=CL2.0 -w");
        assert_eq!(joined.directives, ["#define A 1", "#define F(x) x+1"]);
        assert_eq!(joined.include_folders, ["my dir"]);
        assert_eq!(joined.version, Some(Version::CL2_0));
        assert_eq!(joined.others, ["-cl-std=CL2.0", "-w"]);
        assert_eq!(Ok(joined), apart);
    }

    #[test]
    fn other_languages_and_missing_values_are_named() {
        let error = |text| BuildOptions::parse(text).unwrap_err();
        assert_eq!(error("-x spir"), OptionError::OtherLanguage("-x spir".into()));
        assert_eq!(error("-cl-std=CLC++"), OptionError::OtherLanguage("-cl-std=CLC++".into()));
        assert_eq!(error("-cl-std=CL9"), OptionError::UnknownVersion("-cl-std=CL9".into()));
        assert_eq!(error("-w -D"), OptionError::MissingValue("-D".into()));
    }
}
