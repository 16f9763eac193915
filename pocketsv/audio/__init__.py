"""Files, pipes and microphones: the only code that touches soundfile or sounddevice."""
