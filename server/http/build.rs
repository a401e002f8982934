//! Selects the directory that the islands are embedded from: `dist/` if `scripts/build` has filled
//! it, or else one that Trunk builds now, as under `cargo install`.

use std::env;
use std::path::Path;
use std::process::Command;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../..");
    let (mut islands_directory, output_directory) = (root.join("dist"), env::var("OUT_DIR")?);
    // Watch the directory, so that an added file triggers a rebuild.
    println!("cargo::rerun-if-changed={}", islands_directory.display());
    if !islands_directory.join("islands.js").exists() {
        islands_directory = Path::new(&output_directory).join("dist");
        if let Err(error) = run_trunk(&root, &islands_directory) {
            println!(
                "cargo::warning=HAMCOD is built without its islands, and works by plain forms: {error}"
            );
        }
    }
    let source = format!(
        "#[derive(rust_embed::Embed)] #[folder = {islands_directory:?}] #[allow_missing = true] struct Islands;"
    );
    Ok(std::fs::write(Path::new(&output_directory).join("islands.rs"), source)?)
}

fn run_trunk(root: &Path, islands_directory: &Path) -> Result<(), String> {
    let mut trunk = Command::new("trunk");
    trunk.current_dir(root).args(["build", "--offline=false", "--dist"]).arg(islands_directory);
    // The parent cargo holds the lock on its target directory, and its flags are for another
    // target.
    trunk.env("CARGO_TARGET_DIR", islands_directory.with_file_name("target"));
    trunk
        .env_remove("CARGO_ENCODED_RUSTFLAGS")
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .env_remove("NO_COLOR");
    let output = trunk.output().map_err(|_| "Trunk is not installed".to_owned())?;
    if output.status.success() {
        return Ok(());
    }
    let log = String::from_utf8_lossy_owned([output.stderr, output.stdout].concat());
    let error = log.lines().find(|line| line.to_lowercase().contains("error")).unwrap_or_default();
    Err(format!("Trunk failed; is the target wasm32-unknown-unknown installed? {error}"))
}
