//! The moderation UI, in a browser.

mod bulk;
mod editing;
mod form_errors;
mod history;
mod navigation;
mod queue;
mod recommendations;
mod spot_check;
mod users;

use hamcod_tests::{Browser, JavaScript};

const BREAD: &str = "Bread flour yeast dough sourdough oven crust rye kneading loaf";
const CHEESE: &str = "Cheese milk rennet curd dairy rind ripening cheddar whey brie";
const CYCLING: &str = "Bicycle wheel gear pedal saddle chain spoke helmet tyre brake";

const TITLES_XPATH: &str = "//main//li//h3";

/// The XPath of the review item or listing with `title`.
fn build_item_xpath(title: &str) -> String {
    format!("//main//li[.//h3[normalize-space()='{title}']]")
}

/// Does nothing with JavaScript off, since axe-core is a script.
async fn assert_accessible(browser: &Browser, javascript: JavaScript) {
    if javascript == JavaScript::On {
        assert_eq!(browser.find_accessibility_violations().await, [""; 0]);
    }
}
