"""Reader studies: whether the references help people to tell cancers from benign masses."""
