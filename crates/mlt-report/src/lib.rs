//! Charts, and self-contained pages of them.
