//! Reads and writes backup files, so that a test can inspect and construct stored records.

use std::io::{BufRead, BufReader, Write};

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use hamcod_tests::DataDirectory;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

const MAGIC: &[u8] = b"HAMCOD backup\n";
/// The other tables hold each record as a string of JSON.
const TABLES_WITH_FIELDS: [&str; 6] = ["suggestion", "user", "reader", "token", "story", "job"];

pub struct Backup {
    pub format: u64,
    /// Table, key and data.
    pub records: Vec<(String, Value, Value)>,
}

impl Backup {
    /// Runs `hamcod backup`, and parses the file.
    pub fn create(directory: &DataDirectory) -> Self {
        directory.run_command(&["backup", "created.backup"]);
        let bytes = std::fs::read(directory.path("created.backup")).unwrap();
        let decoder = GzDecoder::new(bytes.strip_prefix(MAGIC).unwrap());
        let mut lines = BufReader::new(decoder).lines().map(Result::unwrap);
        let header: Value = serde_json::from_str(&lines.next().unwrap()).unwrap();
        let parse_record = |line: String| match serde_json::from_str(&line).unwrap() {
            (table, key, Value::String(json)) => (table, key, serde_json::from_str(&json).unwrap()),
            record => record,
        };
        let records = lines.map(parse_record).collect();
        Self { format: header["format"].as_u64().unwrap(), records }
    }

    pub fn select_table(&self, table: &str) -> Vec<&Value> {
        self.records.iter().filter(|(name, ..)| name == table).map(|(.., data)| data).collect()
    }

    pub fn write_file(&self, directory: &DataDirectory, file_name: &str) {
        let mut encoder = GzEncoder::new(MAGIC.to_vec(), Compression::fast());
        let header = json!({ "format": self.format, "made": "2027-01-04T16:20:02Z" });
        writeln!(encoder, "{header}").unwrap();
        for (table, key, data) in &self.records {
            let has_fields = TABLES_WITH_FIELDS.contains(&table.as_str());
            let data = if has_fields { data.clone() } else { data.to_string().into() };
            writeln!(encoder, "{}", json!([table, key, data])).unwrap();
        }
        let mut bytes = encoder.finish().unwrap();
        bytes.extend(Sha256::digest(&bytes));
        directory.write_file(file_name, bytes);
    }

    pub fn restore(&self, directory: &DataDirectory) {
        self.write_file(directory, "edited.backup");
        directory.run_command(&["restore", "edited.backup"]);
    }
}
