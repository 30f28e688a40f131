"""The faces that an audit covers, their groups, and the counts that every question starts from."""
