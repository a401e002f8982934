use std::path::PathBuf;
use std::process::{Command, Stdio};

use mail_parser::MessageParser;
use tempfile::TempDir;

use crate::process::{Process, find_free_port};
use crate::wait_until;

/// aiosmtpd on loopback, delivering into a Maildir.
pub struct SmtpServer {
    process: Option<Process>,
    port: u16,
    security: SmtpSecurity,
    temp_directory: TempDir,
}

#[derive(Clone, Copy, Debug)]
pub enum SmtpSecurity {
    Plain,
    /// The server rejects mail until the client has sent STARTTLS.
    StartTls,
    Tls,
}

#[derive(Debug)]
pub struct Mail {
    pub to: String,
    pub subject: String,
    pub body: String,
}

impl SmtpServer {
    /// Chooses a port. Nothing listens on it until `start` is called.
    pub fn prepare(security: SmtpSecurity) -> Self {
        let temp_directory = tempfile::tempdir().unwrap();
        let arguments = "req -x509 -newkey rsa:2048 -nodes -days 2 -keyout key.pem -out certificate.pem \
                       -subj /CN=localhost -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE";
        let output = Command::new("openssl")
            .args(arguments.split_whitespace())
            .current_dir(&temp_directory)
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        Self { process: None, port: find_free_port(), security, temp_directory }
    }

    pub async fn start(mut self) -> Self {
        let certificate: &[&str] = match self.security {
            SmtpSecurity::Plain => &[],
            SmtpSecurity::StartTls => &["--tlscert", "certificate.pem", "--tlskey", "key.pem"],
            SmtpSecurity::Tls => &["--smtpscert", "certificate.pem", "--smtpskey", "key.pem"],
        };
        let mut command = Command::new("aiosmtpd");
        command
            .args(["--nosetuid", "--listen", &format!("127.0.0.1:{}", self.port)])
            .args(certificate);
        command
            .args(["--class", "aiosmtpd.handlers.Mailbox", "mail"])
            .current_dir(&self.temp_directory)
            .stderr(Stdio::null());
        self.process = Some(Process::start(&mut command).wait_for_port(self.port).await);
        self
    }

    pub async fn start_plain() -> Self {
        Self::prepare(SmtpSecurity::Plain).start().await
    }

    pub fn get_url(&self) -> String {
        match self.security {
            SmtpSecurity::Plain => format!("smtp://127.0.0.1:{}", self.port),
            SmtpSecurity::StartTls => format!("smtp://127.0.0.1:{}?tls=required", self.port),
            SmtpSecurity::Tls => format!("smtps://127.0.0.1:{}", self.port),
        }
    }

    pub fn get_certificate_path(&self) -> PathBuf {
        self.temp_directory.path().join("certificate.pem")
    }

    pub fn list_messages(&self) -> Vec<Mail> {
        let files = self.temp_directory.path().join("mail/new").read_dir().into_iter().flatten();
        let read_message = |file: std::io::Result<std::fs::DirEntry>| {
            let bytes = std::fs::read(file.unwrap().path()).unwrap();
            let message = MessageParser::new().parse(&bytes).unwrap();
            Mail {
                to: message.headers().value("X-RcptTo").unwrap().as_text().unwrap().trim().into(),
                subject: message.subject().unwrap().to_owned(),
                body: message.body_text(0).unwrap().into_owned(),
            }
        };
        files.map(read_message).collect()
    }

    /// Waits for a mail to `to` whose subject contains `subject`.
    pub async fn wait_for_mail(&self, to: &str, subject: &str) -> Mail {
        let is_match = |mail: &Mail| mail.to == to && mail.subject.contains(subject);
        wait_until(&format!("“{subject}” to {to}"), async || {
            self.list_messages().into_iter().find(is_match)
        })
        .await
    }
}

impl Mail {
    pub fn find_link(&self) -> &str {
        self.body.split_whitespace().find(|word| word.starts_with("http")).unwrap()
    }
}
