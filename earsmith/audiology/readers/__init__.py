"""Reading the audiograms and gain tables that users bring."""
