"""TIFF and its dialects: GeoTIFF, OME, ImageJ and those of instruments."""
