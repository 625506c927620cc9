//! Plain data shared by the compiler and the page.
