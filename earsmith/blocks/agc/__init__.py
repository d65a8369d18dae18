"""The hearing aid: from an audiogram or a gain table to the gains that it gives."""
