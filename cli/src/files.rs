//! Converts paths to import inputs: files, directories, pipes, and the files that a manifest lists.

mod directory;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use keyheat_engine::data::build_read_error;
use keyheat_import::{ImportHost, InputFile, SeekableReader};
use keyheat_messages::msg;
use keyheat_messages::{Message, formatting};
use keyheat_scenario::limits;
use std::cell::Cell;
use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::rc::Rc;

/// Minimum total input size, in bytes, for displaying a progress bar. Smaller inputs finish loading
/// before the bar would be visible.
const MIN_PROGRESS_BAR_BYTES: u64 = 64 << 20;
/// The data directories of a DynamoDB export and an S3 Inventory, relative to the manifest.
const DATA_DIRECTORIES: [&str; 3] = ["", "data", "../data"];

/// A file reader that advances `bar`. The first bytes of `file` are read more than once, so the
/// total increment is capped by `remaining_bytes`.
struct ProgressReader {
    file: File,
    remaining_bytes: Rc<Cell<u64>>,
    bar: ProgressBar,
}

impl Read for ProgressReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let bytes_read = self.file.read(buffer)?;
        let increment = self.remaining_bytes.get().min(bytes_read as u64);
        self.remaining_bytes
            .set(self.remaining_bytes.get() - increment);
        self.bar.inc(increment);
        Ok(bytes_read)
    }
}

impl Seek for ProgressReader {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.file.seek(position)
    }
}

/// Buffers `pipe` in memory, because a pipe can be read only once.
fn read_pipe(name: String, pipe: impl Read) -> Result<InputFile<'static>, Message> {
    let mut bytes = Vec::new();
    let size = pipe
        .take(limits::DECOMPRESSED_BYTES + 1)
        .read_to_end(&mut bytes)
        .map_err(build_read_error)? as u64;
    if size > limits::DECOMPRESSED_BYTES {
        return Err(msg!(
            "file-too-large",
            most = formatting::format_bytes(limits::DECOMPRESSED_BYTES as f64)
        ));
    }
    let bytes: Rc<[u8]> = bytes.into();
    Ok(InputFile {
        name,
        size,
        is_from_directory: false,
        open: Box::new(move || Ok(Box::new(Cursor::new(bytes.clone())) as Box<dyn SeekableReader>)),
    })
}

/// The opened input files. Dropping this value clears the progress bar.
pub struct InputFileSet {
    pub inputs: Vec<InputFile<'static>>,
    base_directory: PathBuf,
    arguments: Vec<PathBuf>,
    visited_paths: BTreeSet<PathBuf>,
    bar: ProgressBar,
}

impl InputFileSet {
    /// Opens `names`, which are relative to `base_directory`. `-` is standard input.
    pub fn open_paths(base_directory: &Path, names: &[impl AsRef<str>]) -> Result<Self, Message> {
        let style = ProgressStyle::with_template(
            "{wide_bar} {decimal_bytes} / {decimal_total_bytes}  {eta}",
        );
        let bar = ProgressBar::hidden()
            .with_style(style.expect("the progress bar template is valid"))
            .with_finish(ProgressFinish::AndClear);
        let mut files = Self {
            inputs: Vec::new(),
            base_directory: base_directory.to_owned(),
            arguments: names
                .iter()
                .map(|name| base_directory.join(name.as_ref()))
                .collect(),
            visited_paths: BTreeSet::new(),
            bar,
        };
        // Add files before directories, so that a file that is both an argument and a directory
        // entry has `is_from_directory` set to false.
        let paths = names.iter().map(|name| Path::new(name.as_ref()));
        let (directories, file_paths): (Vec<&Path>, Vec<&Path>) =
            paths.partition(|path| base_directory.join(path).is_dir());
        file_paths
            .into_iter()
            .chain(directories)
            .try_for_each(|path| files.add_path(path))?;
        let mut index = 0;
        while let Some(input) = files.inputs.get(index) {
            let manifest_directory = Path::new(&input.name)
                .parent()
                .unwrap_or(Path::new(""))
                .to_owned();
            // A directory may have thousands of other files, which must not be opened.
            let base_name = Path::new(&input.name).file_name().unwrap_or_default();
            let may_be_manifest =
                !input.is_from_directory || base_name.to_string_lossy().contains("manifest");
            let listed_names = may_be_manifest.then(|| keyheat_import::list_manifest_files(input));
            for name in listed_names.unwrap_or_default() {
                let mut candidate_paths = DATA_DIRECTORIES
                    .iter()
                    .map(|data_directory| manifest_directory.join(data_directory).join(&name));
                candidate_paths
                    .find(|path| base_directory.join(path).is_file())
                    .map_or(Ok(()), |path| files.add_path(&path))?;
            }
            index += 1;
        }
        let total_bytes = files.inputs.iter().map(|input| input.size).sum();
        if total_bytes >= MIN_PROGRESS_BAR_BYTES {
            files.bar.set_length(total_bytes);
            files
                .bar
                .set_draw_target(indicatif::ProgressDrawTarget::stderr());
        }
        Ok(files)
    }

    fn add_path(&mut self, relative_path: &Path) -> Result<(), Message> {
        let name = relative_path.to_string_lossy().into_owned();
        let path = self.base_directory.join(relative_path);
        let add_file_context = |cause: Message| msg!("in-file", file = &name, cause = cause);
        let to_read_error = |error: io::Error| add_file_context(build_read_error(error));
        if name == "-" {
            self.inputs
                .push(read_pipe(name.clone(), io::stdin()).map_err(add_file_context)?);
            return Ok(());
        }
        let metadata = path.metadata().map_err(to_read_error)?;
        if !metadata.is_file() && !metadata.is_dir() {
            let pipe = File::open(&path).map_err(to_read_error)?;
            self.inputs
                .push(read_pipe(name.clone(), pipe).map_err(add_file_context)?);
        } else if !self
            .visited_paths
            .insert(path.canonicalize().map_err(to_read_error)?)
        {
            return Ok(());
        } else if metadata.is_dir() {
            let found = directory::list_files(&path).map_err(to_read_error)?;
            if found.is_empty() {
                return Err(add_file_context(msg!("directory-empty")));
            }
            let real_directory = path.canonicalize().map_err(to_read_error)?;
            for file in found {
                if self.visited_paths.insert(real_directory.join(&file.path)) {
                    self.add_file(&relative_path.join(&file.path), file.size, true);
                }
            }
        } else {
            self.add_file(relative_path, metadata.len(), false);
        }
        Ok(())
    }

    fn add_file(&mut self, relative_path: &Path, size: u64, is_from_directory: bool) {
        let path = self.base_directory.join(relative_path);
        let remaining_bytes = Rc::new(Cell::new(size));
        let bar = self.bar.clone();
        let open = move || {
            let reader = ProgressReader {
                file: File::open(&path)?,
                remaining_bytes: remaining_bytes.clone(),
                bar: bar.clone(),
            };
            Ok(Box::new(reader) as Box<dyn SeekableReader>)
        };
        self.inputs.push(InputFile {
            name: relative_path.to_string_lossy().into_owned(),
            size,
            is_from_directory,
            open: Box::new(open),
        });
    }

    /// Returns the host of an import of these files. An import or include of a file that the user
    /// named may open any file of its project, but none outside a directory that the user named.
    pub fn create_host(&self) -> ImportHost<'static> {
        let Some(root) = directory::find_root(&self.arguments) else {
            return ImportHost::default();
        };
        let real_root = Path::new(".").join(&root).canonicalize().ok();
        let has_directory = self.inputs.iter().any(|input| input.is_from_directory);
        let open_related = move |name: &str| {
            let path = (!has_directory).then(|| Path::new(name).canonicalize().ok())??;
            let metadata = path.metadata().ok().filter(|metadata| metadata.is_file())?;
            path.starts_with(real_root.as_ref()?).then(|| InputFile {
                name: name.to_owned(),
                size: metadata.len(),
                is_from_directory: true,
                open: Box::new(move || Ok(Box::new(File::open(&path)?) as Box<dyn SeekableReader>)),
            })
        };
        ImportHost {
            root: Some(root.to_string_lossy().into_owned()),
            open_related: Box::new(open_related),
            ..ImportHost::default()
        }
    }
}
