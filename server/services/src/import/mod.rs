//! Imports and export options, for the command line and the site alike.

mod batch_reader;
mod ingester;
mod options;
mod run;
pub mod starter;
mod stats;
mod uploads;

pub use hamcod_formats::{FieldAssignments, Reader};

pub use self::batch_reader::{Batch, BatchReader};
pub use self::ingester::{BatchResult, Ingester};
pub use self::options::{ExportFormatName, ExportOptions, ImportOptions};
pub use self::run::{ImportTarget, run_import};
pub use self::stats::{DirectoryTotals, FilingReport, ImportStats};
pub use self::uploads::{Upload, UploadService, UploadStage};
