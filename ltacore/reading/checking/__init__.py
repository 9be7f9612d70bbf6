"""Checks that know no layout. Each tries a reading against the data, and asks where it fails."""
