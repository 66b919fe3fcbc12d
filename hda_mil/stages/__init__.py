"""The stages of a study: one public function each, over a run folder."""
