"""Put faces together: into groups, into a video's tracks, and under a catalogue's names."""
