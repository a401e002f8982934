//! Detects pages that a site serves instead of the requested content.
//!
//! Only short pages are considered, so that an article about captchas is not misclassified.

use hamcod_core::Document;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Interstitial {
    #[error("the site shows a captcha or turns robots away")]
    Captcha,
    #[error("the site shows nothing until its cookies are accepted")]
    CookieWall,
    #[error("the site says that the page does not exist")]
    SoftNotFound,
    #[error("the domain is parked or for sale")]
    Parked,
}

const MAX_TEXT_BYTES: usize = 1500;
/// A page with less text is rendered by scripts, so its source is searched too.
const MIN_STATIC_TEXT_BYTES: usize = 100;

/// Each list is in lower case and `|`-separated.
struct Patterns {
    interstitial: Interstitial,
    /// Matches the whole first heading, or one whole segment of the title.
    titles: &'static str,
    /// Matches anywhere in the title or the text.
    phrases: &'static str,
    /// Matches anywhere in the source of a page with less text than `MIN_STATIC_TEXT_BYTES`.
    markup: &'static str,
}

const PATTERNS: [Patterns; 4] = [
    Patterns {
        interstitial: Interstitial::Parked,
        titles: "parked domain|domain for sale|domain expired|account suspended",
        phrases: "this domain is for sale|this domain may be for sale|domain name is for sale|\
            buy this domain|this domain is parked|this web page is parked|is parked free|\
            this domain has expired|this domain name has expired|domain steht zum verkauf|\
            diese domain kaufen|ce domaine est à vendre|este dominio está en venta",
        markup: "sedoparking.com|parkingcrew.net|bodis.com|window.park =|href=\"/lander\"",
    },
    Patterns {
        interstitial: Interstitial::Captcha,
        titles: "just a moment|attention required|access denied|robot check|captcha|\
            security check|are you a robot|are you human|pardon our interruption",
        phrases: "verify you are human|verify you are a human|verify that you are human|\
            verifying you are human|you are not a robot|you're not a robot|you're not a bot|\
            checking your browser|complete the security check|complete the captcha|\
            unusual traffic from your|enable javascript and cookies to continue",
        markup: "_cf_chl_opt|captcha-delivery.com|_incapsula_resource|px-captcha|awswaf.com",
    },
    Patterns {
        interstitial: Interstitial::SoftNotFound,
        titles: "404|404 error|error 404|not found|404 not found|page not found|file not found|\
            404 page not found|nothing found|seite nicht gefunden|page introuvable|\
            page non trouvée|página no encontrada|pagina non trovata|страница не найдена|\
            ページが見つかりません|页面不存在",
        phrases: "page could not be found|page cannot be found|page can't be found|\
            page does not exist|page doesn't exist|page no longer exists|\
            was not found on this server|you requested could not be found|\
            you requested was not found|looking for does not exist|looking for doesn't exist|\
            looking for could not be found|couldn't find that page|couldn't find the page|\
            can't find the page",
        markup: "",
    },
    Patterns {
        interstitial: Interstitial::CookieWall,
        titles: "before you continue|cookie consent|cookies required|cookies disabled|\
            we value your privacy",
        phrases: "accept cookies to continue|enable cookies to continue|cookies must be enabled|\
            must accept cookies|before you continue to",
        markup: "",
    },
];
/// Content pages have these phrases in a banner, so they count only if their lines make up most of
/// the text.
const CONSENT_PHRASES: &str = "we use cookies|uses cookies|use of cookies|accept all cookies|\
    accept cookies|we and our partners|verwenden cookies|utilisons des cookies|utilizamos cookies|\
    usamos cookies|usiamo i cookie|utilizziamo cookie|gebruiken cookies|käytämme evästeitä|\
    använder cookies|używamy plików cookie";

/// A consent page lists its purposes at length. It counts if its heading starts with one of these,
/// and its text with a consent phrase.
const CONSENT_HEADINGS: &str = "before you continue|bevor sie |bevor du |avant de continuer|\
    avant d'accéder|antes de continuar|antes de ir a|prima di continuare|voordat je |\
    ennen kuin jatkat|innan du fortsätter|zanim przejdziesz";
/// Each counts in the title or the first heading, after a domain name.
const SALE_PHRASES: &str = " is for sale| may be for sale| is available for purchase| \
    steht zum verkauf| zu verkaufen| est à vendre| está en venta| è in vendita| is te koop";
/// The limit on the text of a page that is recognised by those headings.
const MAX_HEADED_TEXT_BYTES: usize = 5000;

impl Interstitial {
    pub(crate) fn detect(document: &Document, source: &str) -> Option<Self> {
        if document.text.len() > MAX_HEADED_TEXT_BYTES {
            return None;
        }
        let fold = |text: &str| text.to_lowercase().replace('’', "'");
        let title = fold(&document.title);
        let text = fold(&document.text);
        let heading = fold(document.headings.lines().next().unwrap_or_default());
        for name in [&title, &heading] {
            if is_domain_offer(name) {
                return Some(Self::Parked);
            }
            if CONSENT_HEADINGS.split('|').any(|start| name.starts_with(start))
                && has_consent_lead(&text)
            {
                return Some(Self::CookieWall);
            }
        }
        if text.len() > MAX_TEXT_BYTES {
            return None;
        }
        let names: Vec<&str> = title
            .split(['|', '–', '—', '·', ':'])
            .flat_map(|part| part.split(" - "))
            .chain([heading.as_str()])
            .map(|name| name.trim_matches(|c: char| !c.is_alphanumeric()))
            .collect();
        let markup = if text.len() < MIN_STATIC_TEXT_BYTES { fold(source) } else { String::new() };
        let is_match = |patterns: &&Patterns| {
            patterns.titles.split('|').any(|title| names.contains(&title))
                || contains_any(&title, patterns.phrases)
                || contains_any(&text, patterns.phrases)
                || contains_any(&markup, patterns.markup)
        };
        let consent = text.lines().filter(|line| contains_any(line, CONSENT_PHRASES));
        let is_all_consent = consent.map(str::len).sum::<usize>() * 3 > text.len() * 2;
        let matched = PATTERNS.iter().find(is_match).map(|patterns| patterns.interstitial);
        matched.or(is_all_consent.then_some(Self::CookieWall))
    }
}

/// Whether the start of `text` says that the site uses cookies. A recipe does not.
fn has_consent_lead(text: &str) -> bool {
    contains_any(&text[..text.floor_char_boundary(MAX_TEXT_BYTES)], CONSENT_PHRASES)
}

fn is_domain_offer(heading: &str) -> bool {
    let mut subjects =
        SALE_PHRASES.split('|').filter_map(|phrase| Some(heading.split_once(phrase)?.0));
    subjects.any(|subject| {
        let domain = subject.rsplit(' ').next().and_then(|word| word.rsplit_once('.'));
        domain.is_some_and(|(name, suffix)| {
            !name.is_empty() && suffix.len() >= 2 && suffix.chars().all(char::is_alphabetic)
        })
    })
}

fn contains_any(text: &str, phrases: &str) -> bool {
    phrases.split_terminator('|').any(|phrase| text.contains(phrase))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn detect_in_html(html: &str) -> Option<Interstitial> {
        Interstitial::detect(&hamcod_formats::read_html(html), html)
    }

    #[test]
    fn each_kind_is_detected_by_title_text_or_scripts() {
        for (html, expected) in [
            ("<title>Just a moment...</title>", Interstitial::Captcha),
            ("<p>Please confirm that you’re not a robot.", Interstitial::Captcha),
            ("<script>window._cf_chl_opt = {}</script>", Interstitial::Captcha),
            (
                "<title>Page Not Found | Rye Farm</title><p>Try our shop.",
                Interstitial::SoftNotFound,
            ),
            ("<title>Rye Farm</title><h1>404</h1>", Interstitial::SoftNotFound),
            ("<h1>rye.test</h1><p>This domain may be for sale!", Interstitial::Parked),
            ("<title>rye.test is for sale | Broker</title><p>Get a price.", Interstitial::Parked),
            ("<h1>Die Domain rye.test steht zum Verkauf</h1>", Interstitial::Parked),
            (
                "<h1>Bevor Sie zu Rye weitergehen</h1><p>Wir verwenden Cookies, um<ul>\
                 <li>den Dienst bereitzustellen und seine Nutzung durch Besucher zu messen",
                Interstitial::CookieWall,
            ),
            (
                "<div id=consent><p>We use cookies to tailor adverts.<p>OK</div>",
                Interstitial::CookieWall,
            ),
        ] {
            assert_eq!(detect_in_html(html), Some(expected), "{html}");
        }
    }

    #[test]
    fn real_pages_that_use_the_same_words_are_content() {
        let prose = "Rye is a hardy grain that grows where wheat will not. ";
        for html in [
            format!("<title>Page not found</title><p>{}", prose.repeat(40)),
            format!("<title>CS 404: Compilers</title><p>{prose}"),
            format!("<p>{prose}<p>We use cookies."),
            format!("<p>{prose}{prose}<script src='/_Incapsula_Resource'></script>"),
            format!("<title>Our farm is for sale</title><p>{prose}"),
            format!("<h1>Bevor Sie Cookies backen</h1><p>{prose}"),
            "<title>Oat cookies</title><p>Bake the cookies for ten minutes.".to_owned(),
        ] {
            assert_eq!(detect_in_html(&html), None, "{html}");
        }
    }
}
