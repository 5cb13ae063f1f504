//! Embeds every catalogue in `locales/`, and generates the sorted list of message ids from the
//! English ones.

use std::path::Path;
use std::{env, fs, io};

/// Returns the text of each catalogue of `language`, ordered by file name.
fn read_catalogues(language: &str) -> io::Result<Vec<String>> {
    let mut paths = fs::read_dir(Path::new("locales").join(language))?
        .map(|entry| Ok(entry?.path()))
        .collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    paths.iter().map(fs::read_to_string).collect()
}

fn write_slice(file_name: &str, values: &[String]) -> io::Result<()> {
    let output_directory = env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR");
    fs::write(
        Path::new(&output_directory).join(file_name),
        format!("&{values:?}"),
    )
}

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=locales");
    let english = read_catalogues("en")?;
    let definitions = english
        .iter()
        .flat_map(|source| source.lines())
        .filter(|line| line.starts_with(|first: char| first.is_ascii_alphabetic()))
        .filter_map(|line| line.split_once('='));
    // The empty name is the default id.
    let mut names = vec![String::new()];
    names.extend(definitions.map(|(name, _)| name.trim().to_owned()));
    names.sort();
    write_slice("names.rs", &names)?;
    write_slice("en.rs", &english)?;
    write_slice("ko.rs", &read_catalogues("ko")?)
}
