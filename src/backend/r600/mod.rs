//! Evergreen and Cayman.
