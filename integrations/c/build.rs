//! Names the shared library, so that a program looks for it by name and not by the path that it was linked from.

fn main() {
    let system = std::env::var("CARGO_CFG_TARGET_OS").unwrap_or_default();
    let name = match system.as_str() {
        "linux" | "android" => "-soname,libvastmap.so",
        "macos" | "ios" => "-install_name,@rpath/libvastmap.dylib",
        _ => return,
    };
    println!("cargo::rustc-link-arg-cdylib=-Wl,{name}");
}
