use hamcod_crawler::{FetchError, Link, WebPage};

use crate::build_fetcher;
use crate::site::{TestSite, build_infinite_body, build_response, build_status_response};

async fn serve_and_fetch(
    headers: &'static [(&'static str, &'static str)],
    body: impl AsRef<[u8]>,
) -> Result<WebPage, FetchError> {
    let body = body.as_ref().to_vec();
    let site = TestSite::new(move |_| build_response(200, headers, body.clone())).await;
    build_fetcher().fetch_page(&site.build_url("/grains/rye")).await
}

#[tokio::test]
async fn links_are_resolved_against_the_base() {
    let page = serve_and_fetch(
        &[],
        "<title>Rye</title><base href=/farm/><link rel=canonical href=rye>
        <link rel=alternate type=application/atom+xml title=News href=../feed>
        <link rel=alternate hreflang=fr href=seigle><meta http-equiv=Refresh content='5; URL=new'>
        <nav><a href=' oats?a=1&amp;b=2#top'>Wild <b>oats</b></a></nav>
        <a rel='noopener NoFollow' href=/advert><img alt=Seed></a><frame src=menu>
        <a href=mailto:a@rye.test>Mail</a><a href=javascript:go()>Go</a><a name=end>End</a>
        <a href=http://me:secret@rye.test/>Login</a><p>"
            .to_owned()
            + &"Rye is hardy. ".repeat(100),
    );
    let page = page.await.unwrap();
    let root = page.url.as_str().strip_suffix("/grains/rye").unwrap();
    let build_url = |path: &str| format!("{root}{path}").parse().unwrap();
    let link =
        |path, text: &str, nofollow| Link { url: build_url(path), text: text.into(), nofollow };
    let expected = [
        link("/farm/new", "", false),
        link("/farm/oats?a=1&b=2", "Wild oats", false),
        link("/advert", "Seed", true),
        link("/farm/menu", "", false),
    ];
    assert_eq!(page.links, expected);
    assert_eq!(page.feeds, [link("/feed", "News", false)]);
    assert_eq!(page.canonical, Some(build_url("/farm/rye")));
    assert_eq!(page.content.unwrap().url, Some(page.url));
}

#[tokio::test]
async fn a_wrong_charset_in_the_header_is_overruled() {
    for (headers, body) in [
        (&[("content-type", "Text/HTML; Charset=UTF-8")], &b"Le th\xe9 est pr\xe9par\xe9"[..]),
        (&[("content-type", "text/html; charset=iso-8859-1")], "Le thé est préparé".as_bytes()),
    ] {
        assert_eq!(
            serve_and_fetch(headers, body).await.unwrap().content.unwrap().text,
            "Le thé est préparé"
        );
    }
}

#[tokio::test]
async fn a_feed_of_a_generic_json_type_is_found_after_the_others() {
    let html = "<link rel=alternate type=application/json href=/a><link rel=alternate type=application/rss+xml href=/b>";
    let feeds = serve_and_fetch(&[], html).await.unwrap().feeds;
    assert_eq!(
        feeds.iter().map(|feed| feed.url.as_str().rsplit('/').next().unwrap()).collect::<Vec<_>>(),
        ["b", "a"]
    );
}

#[tokio::test]
async fn robots_tags_apply_if_generic_or_for_this_robot() {
    for (headers, body, expected) in [
        (&[][..], "<meta name=ROBOTS content='NOINDEX,follow'>", (true, false)),
        (&[], "<meta name=robots content=all><meta name=hamcod content=none>", (true, true)),
        (&[], "<meta name=otherbot content=none>", (false, false)),
        (&[], "<meta name=robots content='max-image-preview: none'>", (false, false)),
        (&[("x-robots-tag", "max-snippet: 20, nofollow")], "", (false, true)),
        (&[("x-robots-tag", "otherbot: noindex, nofollow")], "", (false, false)),
        (&[("x-robots-tag", "noarchive"), ("x-robots-tag", "HAMCOD: noindex")], "", (true, false)),
    ] {
        let page = serve_and_fetch(headers, body).await.unwrap();
        assert_eq!((page.noindex, page.nofollow), expected, "{headers:?} {body}");
    }
}

#[tokio::test]
async fn plain_text_is_a_page_and_other_types_are_named_in_the_error() {
    let plain =
        serve_and_fetch(&[("content-type", "text/plain")], "Write <b> for bold.").await.unwrap();
    assert_eq!(plain.content.unwrap().text, "Write <b> for bold.");
    assert_eq!(
        serve_and_fetch(&[], b"\x7fELF\0\0").await,
        Err(FetchError::NotAPage("binary data".into()))
    );
    let site = TestSite::new(|path| match path {
        "/film" => build_response(200, &[("content-type", "video/mp4")], build_infinite_body()),
        _ => build_status_response(404),
    })
    .await;
    for (path, message) in [
        ("/film", "it is not a web page but video/mp4"),
        ("/gone", "the site answered 404 Not Found"),
    ] {
        assert_eq!(
            build_fetcher().fetch_page(&site.build_url(path)).await.unwrap_err().to_string(),
            message
        );
    }
}
