"""Research formats that store voxels on a regular grid: NIfTI, NRRD and MetaImage."""
