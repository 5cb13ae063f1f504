//! Entry point of the tools worker, which adds the advisor, sharing, and every importer and
//! exporter. It replaces the default worker on the first request that requires one of them.

fn main() {
    keyheat_app::worker::serve_all_requests();
}
