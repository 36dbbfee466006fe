//! Real kernels from Debian's packages, with the options that their applications pass.

use std::path::{Path, PathBuf};

use crate::{Unit, case_files};

pub struct Package {
    pub name: &'static str,
    pub files: fn() -> Vec<PathBuf>,
    pub unit: fn(&Path) -> Unit,
}

pub const PIGLIT: Package = Package { name: "piglit", files: piglit_files, unit: piglit_unit };
pub const HASHCAT: Package = Package { name: "hashcat", files: hashcat_files, unit: hashcat_unit };
pub const DARKTABLE: Package = Package {
    name: "darktable",
    files: || case_files(installed("/usr/share/darktable/kernels", "darktable"), "cl"),
    unit: |path| Unit::read(path, "-cl-fast-relaxed-math -DUNKNOWN=1"),
};

fn installed(folder: &'static str, package: &str) -> &'static Path {
    assert!(Path::new(folder).is_dir(), "{folder} is missing: apt install {package}");
    Path::new(folder)
}

fn piglit_files() -> Vec<PathBuf> {
    let libraries = std::fs::read_dir("/usr/lib").into_iter().flatten().flatten();
    let root = libraries.map(|entry| entry.path().join("piglit")).find(|path| path.is_dir());
    let root = root.expect("/usr/lib/*/piglit is missing: apt install piglit");
    let folders = ["tests/cl", "generated_tests/cl"];
    let mut files = folders.map(|folder| case_files(&root.join(folder), "cl")).concat();
    files.retain(|path| !path.parent().is_some_and(|folder| folder.ends_with("build/fail")));
    files
}

/// A comment at the top of each test may give build options and the version that it needs.
fn piglit_unit(path: &Path) -> Unit {
    let text = String::from_utf8_lossy(&Unit::read(path, "").source).into_owned();
    let setting = |key: &str| {
        text.lines().find_map(|line| {
            let value = line.trim().strip_prefix(key)?.trim_start().strip_prefix(':')?;
            value.split('#').next().map(str::trim)
        })
    };
    let version = if setting("clc_version_min") == Some("20") { "-cl-std=CL2.0" } else { "" };
    Unit::read(path, &format!("{version} {}", setting("build_options").unwrap_or_default()))
}

pub fn hashcat_folder() -> &'static Path {
    installed("/usr/share/hashcat/OpenCL", "hashcat-data")
}

/// The `inc_*` files are headers.
fn hashcat_files() -> Vec<PathBuf> {
    let mut files = case_files(hashcat_folder(), "cl");
    files.retain(|path| !file_name(path).starts_with("inc_"));
    files
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// As for a generic device. Hashcat computes with vectors only in brute-force and slow kernels.
fn hashcat_unit(path: &Path) -> Unit {
    let name = file_name(path);
    let kind = name.get(1..6).and_then(|digits| digits.parse::<u32>().ok()).unwrap_or(0);
    let attack = [1, 3].into_iter().find(|mode| name.contains(&format!("_a{mode}"))).unwrap_or(0);
    let width = if attack == 3 { 4 } else { 1 };
    let instructions = "ADD ADDC SUB SUBC VADD VADDC VADD_CO VADDC_CO VSUB VSUBB VSUB_CO VSUBB_CO \
                        VPERM VADD3 VBFE BFE LOP3 MOV64 PRMT";
    let lacking: String = instructions.split(' ').map(|name| format!("-D HAS_{name}=0 ")).collect();
    let options = format!(
        "-D KERNEL_STATIC -D INCLUDE_PATH={} -D XM2S(x)=#x -D M2S(x)=XM2S(x) -D LOCAL_MEM_TYPE=1 \
         -D VENDOR_ID=2147483648 -D CUDA_ARCH=0 {lacking} -D VECT_SIZE={width} -D DEVICE_TYPE=4 \
         -D DGST_R0=0 -D DGST_R1=3 -D DGST_R2=2 -D DGST_R3=1 -D DGST_ELEM=4 -D KERN_TYPE={kind} \
         -D ATTACK_EXEC=11 -D ATTACK_KERN={attack} -D ATTACK_MODE={attack} -D FIXED_LOCAL_SIZE=8 \
         -D FIXED_LOCAL_SIZE_COMP=8 -D SCRYPT_N=1024 -D SCRYPT_R=1 -D SCRYPT_P=1 -D SCRYPT_TMTO=1 \
         -D SCRYPT_TMP_ELEM=8 -w",
        hashcat_folder().display()
    );
    Unit::read(path, &options)
}
