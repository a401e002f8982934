use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

use crate::{MockHub, Server, SmtpServer};

pub const STARTER_PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../seeds/starter.jsonl");

/// A data directory inside a temporary working directory, and the environment to run `hamcod` with.
pub struct DataDirectory {
    temp_directory: TempDir,
    data_path: PathBuf,
    environment: Vec<(String, String)>,
    /// A shell command that runs before each `hamcod` command.
    shell_prelude: Option<String>,
}

impl DataDirectory {
    /// Embeddings are off, so that no command downloads a model.
    pub fn empty() -> Self {
        Self {
            temp_directory: tempfile::tempdir().unwrap(),
            data_path: "data".into(),
            environment: vec![("HAMCOD_EMBEDDINGS".into(), "false".into())],
            shell_prelude: None,
        }
    }

    pub fn with_starter() -> Self {
        let directory = Self::empty();
        directory.run_command(&["import", STARTER_PATH]);
        directory
    }

    pub fn with_rows(rows: &[Value]) -> Self {
        let directory = Self::empty();
        directory.import_rows(rows);
        directory
    }

    pub fn with_name(self, data_path: &str) -> Self {
        Self { data_path: data_path.into(), ..self }
    }

    /// Sets the environment variable `HAMCOD_{name}`.
    pub fn with_setting(self, name: &str, value: &str) -> Self {
        self.with_variable(&format!("HAMCOD_{name}"), value)
    }

    /// Restores the product's default for embeddings. Directories with the same `hub` share a model
    /// cache, as those of one user do.
    pub fn with_hub(self, hub: &MockHub) -> Self {
        self.with_setting("EMBEDDINGS", "")
            .with_variable("HF_ENDPOINT", hub.endpoint())
            .with_variable("XDG_CACHE_HOME", &hub.cache_home().display().to_string())
    }

    pub fn with_variable(mut self, name: &str, value: &str) -> Self {
        self.environment.push((name.into(), value.into()));
        self
    }

    pub fn with_smtp(mut self, smtp: &SmtpServer) -> Self {
        self.environment
            .push(("SSL_CERT_FILE".into(), smtp.get_certificate_path().display().to_string()));
        self.with_setting("SMTP_URL", &smtp.get_url())
            .with_setting("MAIL_FROM", "directory@example.org")
            .with_setting("OUTCOME_MAIL_SECONDS", "0")
    }

    /// Allows the fetcher to connect to a [`MockWebsite`](crate::MockWebsite).
    pub fn with_loopback_allowed(self) -> Self {
        self.with_setting("FETCH_ALLOW", "127.0.0.1")
    }

    /// A write that would grow a file beyond `bytes` fails, as on a full disk.
    pub fn with_file_size_limit(self, bytes: Option<u64>) -> Self {
        Self {
            shell_prelude: bytes.map(|bytes| format!("trap '' XFSZ; ulimit -f {}", bytes / 512)),
            ..self
        }
    }

    pub fn path(&self, relative_path: impl AsRef<Path>) -> PathBuf {
        self.temp_directory.path().join(relative_path)
    }

    pub fn write_file(&self, relative_path: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(relative_path).parent().unwrap()).unwrap();
        std::fs::write(self.path(relative_path), content).unwrap();
    }

    pub fn build_command(&self, arguments: &[&str]) -> Command {
        // The test executable is in a subdirectory of target/PROFILE.
        let test_executable = std::env::current_exe().unwrap();
        let binary = test_executable
            .ancestors()
            .map(|ancestor| ancestor.join("hamcod"))
            .find(|candidate| candidate.is_file())
            .unwrap();
        let mut command = Command::new(&binary);
        if let Some(shell_prelude) = &self.shell_prelude {
            command = Command::new("sh");
            command.args(["-c", &format!("{shell_prelude}; exec \"$0\" \"$@\"")]).arg(binary);
        }
        for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("HAMCOD_")) {
            command.env_remove(name);
        }
        command.current_dir(self.temp_directory.path()).envs(self.environment.clone());
        command.arg("--data").arg(&self.data_path).args(arguments);
        command
    }

    /// Standard output and standard error of a command that must succeed.
    pub fn run_with_stderr(&self, arguments: &[&str]) -> (String, String) {
        let Output { status, stdout, stderr } = self.build_command(arguments).output().unwrap();
        let stdout = String::from_utf8(stdout).unwrap();
        let stderr = String::from_utf8(stderr).unwrap();
        assert!(status.success(), "hamcod {arguments:?} failed: {stderr}");
        (stdout, stderr)
    }

    pub fn run_command(&self, arguments: &[&str]) -> String {
        self.run_with_stderr(arguments).0.trim_end().to_owned()
    }

    pub fn run_json(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&self.run_command(&[arguments, &["--json"]].concat())).unwrap()
    }

    pub fn run_json_lines(&self, arguments: &[&str]) -> Vec<Value> {
        self.run_command(arguments)
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    /// Standard error of a command that must exit with status 1.
    pub fn run_expecting_error(&self, arguments: &[&str]) -> String {
        let output = self.build_command(arguments).output().unwrap();
        assert_eq!(output.status.code(), Some(1), "hamcod {arguments:?}");
        String::from_utf8(output.stderr).unwrap()
    }

    pub fn write_rows(&self, relative_path: &str, rows: &[Value]) {
        self.write_file(
            relative_path,
            rows.iter().map(|row| format!("{row}\n")).collect::<String>(),
        );
    }

    pub fn import_rows(&self, rows: &[Value]) -> Value {
        self.write_rows("rows.jsonl", rows);
        self.run_json(&["import", "rows.jsonl"])
    }

    pub fn export_rows(&self) -> Vec<Value> {
        self.run_json_lines(&["export", "--format", "jsonl"])
    }

    /// Creates a user and returns an API token. `role` is the arguments of `--role`.
    pub fn create_token(&self, email: &str, role: &[&str]) -> String {
        self.run_command(&[&["user", "add", email, "--role"], role].concat());
        self.run_command(&["token", "create", email])
    }

    pub async fn start_server(&self) -> Server {
        Server::start(self, &[]).await
    }
}
