use std::process::{Command, Stdio};

use crate::DataDirectory;
use crate::process::{Process, find_free_port};

/// A SurrealDB server on loopback, which keeps its data in memory.
pub struct DatabaseServer {
    process: Process,
    port: u16,
}

impl DatabaseServer {
    pub async fn start() -> Self {
        let port = find_free_port();
        let mut command = Command::new("surreal");
        command.args(["start", "--no-banner", "--user", "root", "--pass", "secret", "--bind"]);
        command.args([&format!("127.0.0.1:{port}"), "memory"]).stdout(Stdio::null());
        // An unoptimised build has deep stacks.
        command.env("SURREAL_RUNTIME_STACK_SIZE", (64 << 20).to_string());
        Self { process: Process::start(&mut command).wait_for_port(port).await, port }
    }

    /// A data directory for one more server that uses `database`.
    pub fn create_data_directory(&self, database: &str) -> DataDirectory {
        let url = format!("ws://root:secret@127.0.0.1:{}/tests/{database}", self.port);
        DataDirectory::empty().with_setting("DATABASE_URL", &url)
    }

    pub fn send_signal(&self, name: &str) {
        self.process.send_signal(name);
    }
}
