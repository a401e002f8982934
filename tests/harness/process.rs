use std::net::{TcpListener, TcpStream};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};

use crate::wait_until;

/// A child process whose process group is killed on drop.
pub struct Process(pub Child);

impl Process {
    pub fn start(command: &mut Command) -> Self {
        let child = command.process_group(0).spawn();
        let program = command.get_program().display();
        Self(child.unwrap_or_else(|error| {
            panic!("cannot start {program} (scripts/test installs it): {error}")
        }))
    }

    pub async fn wait_for_port(mut self, port: u16) -> Self {
        wait_until("the process to listen", async || {
            assert_eq!(
                self.0.try_wait().unwrap(),
                None,
                "the process exited before listening on port {port}"
            );
            TcpStream::connect(("127.0.0.1", port)).ok()
        })
        .await;
        self
    }

    pub fn send_signal(&self, name: &str) {
        let script = format!("kill -s {name} -- -{}", self.0.id());
        Command::new("sh").args(["-c", &script]).status().unwrap();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if self.0.try_wait().unwrap().is_none() {
            self.send_signal("KILL");
            self.0.wait().unwrap();
        }
    }
}

pub fn find_free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// Reads `field` of `/proc/PID/status` in megabytes: `VmRSS` (current) or `VmHWM` (peak).
pub fn read_memory_mb(process_id: u32, field: &str) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{process_id}/status")).ok()?;
    let line = status.lines().find(|line| line.starts_with(field))?;
    Some(line.split_whitespace().nth(1)?.parse::<u64>().ok()? * 1024 / 1_000_000)
}
