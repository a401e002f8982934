use std::process::Command;

use tempfile::TempDir;

use crate::process::{Process, find_free_port};

/// nginx on loopback, with the configuration that HAMCOD ships.
pub struct Nginx {
    port: u16,
    temp_directory: TempDir,
    process: Option<Process>,
}

impl Nginx {
    /// Chooses a port. Nothing listens on it until `start` is called.
    pub fn prepare() -> Self {
        Self { port: find_free_port(), temp_directory: tempfile::tempdir().unwrap(), process: None }
    }

    pub fn get_url(&self) -> String {
        format!("http://127.0.0.1:{}/guides", self.port)
    }

    pub fn read_error_log(&self) -> String {
        std::fs::read_to_string(self.temp_directory.path().join("error.log")).unwrap()
    }

    pub async fn start(mut self, upstream: &str) -> Self {
        let location =
            include_str!("../../deploy/nginx.conf").replace("http://127.0.0.1:3000", upstream);
        let temp_paths = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
            .map(|kind| format!("{kind}_temp_path .;"));
        let configuration = format!(
            "daemon off; master_process off; pid nginx.pid; error_log error.log; events {{}} \
             http {{ access_log off; {} server {{ listen 127.0.0.1:{};\n{location} }} }}",
            temp_paths.concat(),
            self.port
        );
        std::fs::write(self.temp_directory.path().join("nginx.conf"), configuration).unwrap();
        let mut command = Command::new("nginx");
        command.arg("-p").arg(self.temp_directory.path()).args([
            "-c",
            "nginx.conf",
            "-e",
            "stderr",
        ]);
        self.process = Some(Process::start(&mut command).wait_for_port(self.port).await);
        self
    }
}
