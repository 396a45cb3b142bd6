"""The plugins that ship with fmscreen. They use only its public interface."""
