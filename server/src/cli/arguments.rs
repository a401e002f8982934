//! The commands and their options.

use std::net::SocketAddr;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};
use hamcod_core::{CategoryPath, Email, ImportField, PageUrl};
use hamcod_directory::RoleName;
use hamcod_services::crawl::Crawl;
use hamcod_services::import::{ExportFormatName, ExportOptions};

/// A web directory that files itself and learns from its readers.
#[derive(Parser)]
#[command(name = "hamcod", version)]
pub struct Cli {
    /// The data folder, which also holds the settings in hamcod.toml
    #[arg(
        long,
        global = true,
        env = "HAMCOD_DATA",
        default_value = "hamcod-data",
        value_name = "DIR"
    )]
    pub data: PathBuf,
    /// Print the result as one JSON object
    #[arg(long, global = true)]
    pub json: bool,
    #[command(subcommand)]
    pub command: CliCommand,
}

#[derive(Subcommand)]
pub enum CliCommand {
    /// Serve the site and the API, and do the background work
    Serve(ServeArgs),
    /// Add pages; the model files those that have no category
    Import(ImportArgs),
    /// Write every listing, and the inbox, to standard output
    Export(ExportArgs),
    /// Show private pages to visitors
    Publish {
        #[command(flatten)]
        target: VisibilityArgs,
        /// Leave out the pages that no person has filed
        #[arg(long)]
        reviewed_only: bool,
    },
    /// Hide pages from visitors
    Hide(VisibilityArgs),
    /// Take back a change
    Undo {
        /// Its number in history
        change: u64,
    },
    /// Say where the model would file pages, one JSON line each; changes nothing
    Classify(ClassifyArgs),
    /// Find unlisted pages on the web, and propose a place for each
    Crawl(CrawlArgs),
    /// Check the listed links, or fetch their text
    #[command(subcommand)]
    Links(LinksCommand),
    /// The feeds that the directory follows
    #[command(subcommand)]
    Feeds(FeedsCommand),
    /// An editor's picks from the feeds
    #[command(subcommand)]
    Picks(PicksCommand),
    /// Train the whole model afresh
    Train,
    /// Train on one collection and score on another; needs no data folder
    Evaluate(EvaluateArgs),
    /// Experiments on any collection; needs no data folder
    #[command(subcommand)]
    Lab(hamcod_lab::LabCommand),
    /// Set how often the model must be right when it files in one branch
    Precision {
        /// The branch, as A/B/C
        #[arg(value_name = "PATH")]
        branch: CategoryPath,
        /// From 50 to 99.9; leave it out to follow the branch above again
        percent: Option<f32>,
    },
    /// Admins, moderators and members
    #[command(subcommand)]
    User(UserCommand),
    /// Tokens for the API
    #[command(subcommand)]
    Token(TokenCommand),
    /// Write the whole directory, with its users and history, to one file; the site can stay running
    Backup { file: PathBuf },
    /// Make a directory from a backup
    Restore {
        file: PathBuf,
        /// Take the place of the directory in the data folder, which is kept aside
        #[arg(long, visible_alias = "force")]
        replace: bool,
    },
    /// Check that the store, the search index and the model agree, and rebuild the last two if not
    Check,
    /// Check the settings and what they name, and send a test mail
    Doctor {
        /// Where the test mail goes [default: the setting mail_from]
        #[arg(long, value_name = "EMAIL")]
        to: Option<Email>,
    },
    /// Print a script that completes these commands in a shell
    Completions { shell: clap_complete::Shell },
    /// Erase a reader's address, and their votes
    Forget { email: Email },
}

#[derive(Args)]
pub struct VisibilityArgs {
    /// Only those in this branch, as A/B/C
    #[arg(value_name = "PATH")]
    pub branch: Option<CategoryPath>,
    /// List the pages and categories, and change nothing
    #[arg(long)]
    pub dry_run: bool,
}

#[derive(Args)]
pub struct ServeArgs {
    /// [default: 127.0.0.1:3000]
    #[arg(long, value_name = "ADDR", value_parser = resolve_address)]
    pub listen: Option<SocketAddr>,
    /// Serve the starter directory from DIR/demo, with mail written to a folder
    #[arg(long)]
    pub demo: bool,
}

fn resolve_address(address: &str) -> Result<SocketAddr, String> {
    let resolved = std::net::ToSocketAddrs::to_socket_addrs(address)
        .ok()
        .and_then(|addresses| addresses.min_by_key(SocketAddr::is_ipv6));
    resolved.ok_or_else(|| "give a host and a port, such as 127.0.0.1:3000".into())
}

#[derive(Args)]
pub struct ImportArgs {
    /// Files in any supported format, folder trees, or - for standard input
    #[arg(required = true, value_name = "FILE")]
    pub sources: Vec<PathBuf>,
    /// Take only this branch of the file, as A/B/C
    #[arg(long, value_name = "PATH")]
    pub branch: Option<CategoryPath>,
    /// Put everything beneath this category, as A/B/C
    #[arg(long, value_name = "PATH")]
    pub into: Option<CategoryPath>,
    /// Show the pages to visitors even if they are bookmarks or mail, or marked private
    #[arg(long)]
    pub public: bool,
    /// List nothing: keep the pages as examples of what does not belong here
    #[arg(long, conflicts_with_all = ["into", "public"])]
    pub outside: bool,
    /// Have the model only propose categories: its placements wait in the inbox for review
    #[arg(long, conflicts_with = "outside")]
    pub review: bool,
    /// Read a column or key as url, title, description, text, note, tags, category, added or private
    #[arg(long = "field", value_name = "NAME=FIELD", value_parser = parse_field_assignment)]
    pub fields: Vec<(String, ImportField)>,
    /// Count what would be added, and change nothing
    #[arg(long)]
    pub dry_run: bool,
}

fn parse_field_assignment(text: &str) -> anyhow::Result<(String, ImportField)> {
    let (name, field) = text
        .rsplit_once('=')
        .ok_or_else(|| anyhow::anyhow!("write it as NAME=FIELD, such as Homepage=url"))?;
    Ok((name.to_owned(), field.trim().parse()?))
}

#[derive(Args)]
pub struct ExportArgs {
    #[arg(long, value_enum, default_value_t)]
    format: FormatArg,
    /// Only this branch, as A/B/C
    #[arg(long, value_name = "PATH")]
    branch: Option<CategoryPath>,
    /// Only what visitors can see
    #[arg(long)]
    public: bool,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum FormatArg {
    #[default]
    Jsonl,
    #[value(alias = "html")]
    Bookmarks,
    Csv,
    #[value(alias = "md")]
    Markdown,
}

impl From<ExportArgs> for ExportOptions {
    fn from(ExportArgs { format, branch, public }: ExportArgs) -> Self {
        let format = match format {
            FormatArg::Jsonl => ExportFormatName::Jsonl,
            FormatArg::Bookmarks => ExportFormatName::Bookmarks,
            FormatArg::Csv => ExportFormatName::Csv,
            FormatArg::Markdown => ExportFormatName::Markdown,
        };
        Self { format, branch, public }
    }
}

#[derive(Args)]
pub struct ClassifyArgs {
    /// A file, a folder, an address, or - for standard input
    #[arg(value_name = "URL|FILE|-")]
    pub source: PathBuf,
    /// Choose only inside this branch, as A/B/C
    #[arg(long, value_name = "PATH")]
    pub within: Option<CategoryPath>,
    /// The most alternatives to list, from 1 to 100 [default: 5]
    #[arg(long, value_name = "N")]
    pub limit: Option<usize>,
    /// How often the category must be right, from 50 to 99.9, in place of the directory's precision
    #[arg(long, value_name = "PERCENT")]
    pub precision: Option<f32>,
}

#[derive(Args)]
pub struct CrawlArgs {
    /// Where to start
    #[arg(value_name = "URL", required_unless_present = "from")]
    urls: Vec<PageUrl>,
    /// Start from this category's listings, and look for pages like them
    #[arg(long, value_name = "PATH")]
    from: Option<CategoryPath>,
    /// [default: 1000]
    #[arg(long, value_name = "N")]
    max_pages: Option<NonZeroUsize>,
    /// In links from a start [default: 20]
    #[arg(long, value_name = "N")]
    max_depth: Option<u32>,
    /// [default: 10000, or 20 where other hosts are followed]
    #[arg(long, value_name = "N")]
    max_per_host: Option<NonZeroUsize>,
    /// Follow links to other hosts, as --from does
    #[arg(long)]
    any_host: bool,
    /// Between requests to one host, in place of the setting
    #[arg(long, value_name = "SECONDS")]
    delay: Option<f32>,
    /// List the finds that the model is sure of, without waiting for a moderator
    #[arg(long)]
    publish: bool,
}

impl From<CrawlArgs> for Crawl {
    fn from(args: CrawlArgs) -> Self {
        let CrawlArgs { urls, from, max_pages, max_depth, max_per_host, any_host, delay, publish } =
            args;
        Self { urls, from, max_pages, max_depth, max_per_host, any_host, delay, publish }
    }
}

#[derive(Args)]
pub struct EvaluateArgs {
    #[arg(long, value_name = "PATH")]
    pub train: PathBuf,
    #[arg(long, value_name = "PATH")]
    pub test: PathBuf,
    /// Further pages to train on, as examples of what does not belong
    #[arg(long, value_name = "PATH")]
    pub outside: Option<PathBuf>,
    /// Use the transformer, or the setting embedding_model, and fail if it is unavailable
    #[arg(long)]
    pub embeddings: bool,
    /// Use words alone, and download no model
    #[arg(long, conflicts_with = "embeddings")]
    pub no_embeddings: bool,
    /// Use words alone, and also write a report by class and depth, with charts, as one HTML file
    #[arg(long, value_name = "FILE", conflicts_with_all = ["outside", "embeddings"])]
    pub report: Option<PathBuf>,
}

#[derive(Subcommand)]
pub enum UserCommand {
    /// Add a user or change their role, and print a one-time sign-in link
    Add {
        email: Email,
        #[arg(long)]
        role: RoleArg,
        /// Hold a moderator to this branch, as A/B/C
        #[arg(long, value_name = "PATH")]
        branch: Option<CategoryPath>,
    },
    /// List the users, with their sessions and tokens
    List,
    /// Remove a user, and end their sessions and tokens
    Remove { email: Email },
}

#[derive(Clone, Copy, ValueEnum)]
pub enum RoleArg {
    Admin,
    Moderator,
    /// May read a private directory
    Member,
}

impl From<RoleArg> for RoleName {
    fn from(role: RoleArg) -> Self {
        match role {
            RoleArg::Admin => Self::Admin,
            RoleArg::Moderator => Self::Moderator,
            RoleArg::Member => Self::Member,
        }
    }
}

#[derive(Subcommand)]
pub enum TokenCommand {
    /// Print a new API token for a user; it lasts a year
    Create { email: Email },
    /// End a token or a session
    Revoke {
        /// As `user list` prints it
        id: String,
    },
}

#[derive(Subcommand)]
pub enum LinksCommand {
    /// Fetch each listed link once; nothing is removed
    Check {
        #[arg(value_name = "PATH")]
        branch: Option<CategoryPath>,
    },
    /// Fetch the text of listings that have none, for search and filing
    Read {
        #[arg(value_name = "PATH")]
        branch: Option<CategoryPath>,
    },
    /// List the links that are dead, moved, blocked, parked or changed in topic
    List,
}

#[derive(Subcommand)]
pub enum FeedsCommand {
    /// Follow a feed, given its address or its site's
    Add {
        url: PageUrl,
        /// Make its every item news, without an editor's pick
        #[arg(long)]
        publish: bool,
    },
    /// Stop following a feed; its items stay
    Remove { url: PageUrl },
    /// Make a feed's every new item news, without an editor's pick
    Publish { url: PageUrl },
    /// Have a feed's new items wait for an editor's pick again
    Sift { url: PageUrl },
    /// Follow the feeds in an OPML file
    Import { file: PathBuf },
    /// Write the feeds as OPML to standard output
    Export,
    /// List the feeds, with their yield and any failure
    List,
    /// Fetch every feed now; a server does so by itself
    Fetch,
}

#[derive(Subcommand)]
pub enum PicksCommand {
    /// Teach the ranking your past picks, or add items to read; nothing is published
    Import {
        #[arg(required = true, value_name = "FILE")]
        sources: Vec<PathBuf>,
        #[arg(long = "as", default_value = "kept")]
        state: ItemStateArg,
    },
    /// Write the latest picks as Markdown to standard output
    Digest {
        #[arg(long, default_value_t = 7)]
        days: u32,
    },
}

#[derive(Clone, Copy, ValueEnum)]
pub enum ItemStateArg {
    Kept,
    Rejected,
    Unread,
}
