//! The public site. Each handler loads the data of one `hamcod-app` page, or processes one form.

mod add;
mod browse;
mod classify;
mod discovery;
mod news;
mod receipt;
mod search;
mod sign_in;
mod suggest;

use axum::Router;
use axum::routing::{get, post};

pub fn create_routes() -> Router {
    Router::new()
        .route("/", get(browse::show_home))
        .route("/browse", get(browse::show_home))
        .route("/browse/", get(browse::show_home))
        .route("/browse/{*path}", get(browse::show_category))
        .route("/page/{page}", get(browse::show_page))
        .route("/search", get(search::show_results))
        .route("/news", get(news::show_news))
        .route("/news/picks.atom", get(news::serve_picks))
        .route("/news/digest.md", get(news::serve_digest))
        .route("/feed", get(news::serve_listings))
        .route("/robots.txt", get(discovery::serve_robots_txt))
        .route("/sitemap.xml", get(discovery::serve_sitemap))
        .route("/opensearch.xml", get(discovery::serve_open_search))
        .route("/manifest.webmanifest", get(discovery::serve_manifest))
        .route("/try", get(classify::show_form).post(classify::classify_text))
        .route("/page/{page}/{kind}", get(suggest::show_form).post(suggest::submit_form))
        .route("/add", get(add::show_form).post(add::show_category_step))
        .route("/add/read", post(add::fetch_site_details))
        .route("/add/send", post(add::submit_site))
        .route(
            "/confirm/{token}",
            get(suggest::show_confirmation).post(suggest::confirm_suggestion),
        )
        .route("/thanks/{kind}", get(receipt::show_receipt))
        .route("/sign-in", get(sign_in::show_form).post(sign_in::send_sign_in_link))
        .route("/sign-in/{token}", get(sign_in::show_confirmation).post(sign_in::sign_in))
        .route("/sign-out", post(sign_in::sign_out))
        .route("/forget", post(sign_in::erase_visitor))
}
