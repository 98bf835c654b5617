//! Describes the machine and the compiler that made the figures.

use std::env::consts::{ARCH, OS};
use std::process::Command;
use std::{fs, thread};

pub fn describe() -> String {
    let cpu = cpu_name().unwrap_or_else(|| "Unknown CPU".into());
    let threads = thread::available_parallelism().map_or(1, usize::from);
    let compiler = output_of("rustc", &["--version"]).unwrap_or_else(|| "unknown rustc".into());
    let simd = widest_simd();
    format!("{cpu} ({ARCH}, {simd}), {threads} hardware threads, {OS}, {compiler}.")
}

fn cpu_name() -> Option<String> {
    let Ok(cpuinfo) = fs::read_to_string("/proc/cpuinfo") else {
        return output_of("sysctl", &["-n", "machdep.cpu.brand_string"]);
    };
    let line = cpuinfo.lines().find(|line| line.starts_with("model name"))?;
    Some(line.split_once(':')?.1.trim().into())
}

fn output_of(program: &str, arguments: &[&str]) -> Option<String> {
    let output = Command::new(program).args(arguments).output().ok()?;
    let text = String::from_utf8(output.stdout).ok()?;
    output.status.success().then(|| text.trim().into())
}

fn widest_simd() -> &'static str {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx512f") {
        return "AVX-512";
    } else if is_x86_feature_detected!("avx2") {
        return "AVX2";
    }
    "baseline SIMD"
}
