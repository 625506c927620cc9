//! Slotscope's page.
