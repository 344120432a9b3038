//! Every change that history holds of a path.
