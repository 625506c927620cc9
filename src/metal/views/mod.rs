//! What the page shows beside the code. Metal has no words, so it has no grid, chart or encoding.

pub mod glossary;
