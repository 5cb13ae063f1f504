//! Entry point of the first download: the page and the default worker, in one WebAssembly module
//! that is compiled once.

fn main() {
    match web_sys::window() {
        Some(_) => keyheat_app::mount_app(),
        None => keyheat_app::worker::serve_default_requests(),
    }
}
