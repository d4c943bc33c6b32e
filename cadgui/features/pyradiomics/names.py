"""pyradiomics' feature classes: each of its names, and cadgui's for the same quantity."""


def _pairs(prefix: str, text: str) -> dict[str, str]:
    pairs = (pair.split("=") for pair in text.split())
    return {theirs: f"{prefix}_{ours}" for theirs, ours in pairs}


CLASSES = {
    "shape": _pairs(
        "morph",
        """Elongation=pca_elongation Flatness=pca_flatness LeastAxisLength=pca_least_axis
        MajorAxisLength=pca_maj_axis Maximum2DDiameterColumn=diam_coronal
        Maximum2DDiameterRow=diam_sagittal Maximum2DDiameterSlice=diam_axial Maximum3DDiameter=diam
        MeshVolume=volume MinorAxisLength=pca_min_axis Sphericity=sphericity SurfaceArea=area_mesh
        SurfaceVolumeRatio=av VoxelVolume=vol_approx Compactness1=comp_1 Compactness2=comp_2
        SphericalDisproportion=sph_dispr""",
    ),
    "shape2D": _pairs(
        "shape",
        """Elongation=elongation MajorAxisLength=major_axis_mm MaximumDiameter=diameter_mm
        MeshSurface=area_mm2 MinorAxisLength=minor_axis_mm Perimeter=perimeter_mm
        PerimeterSurfaceRatio=perimeter_to_area PixelSurface=pixel_area_mm2 Sphericity=circularity
        SphericalDisproportion=disproportion""",
    ),
    "firstorder": _pairs(
        "stat",
        """10Percentile=p10 90Percentile=p90 Energy=energy Entropy=entropy InterquartileRange=iqr
        Kurtosis=plain_kurt Maximum=max MeanAbsoluteDeviation=mad Mean=mean Median=median
        Minimum=min Range=range RobustMeanAbsoluteDeviation=rmad RootMeanSquared=rms Skewness=skew
        TotalEnergy=total_energy Uniformity=uniformity Variance=var StandardDeviation=sd""",
    ),
    "glcm": _pairs(
        "cm",
        """Autocorrelation=auto_corr ClusterProminence=clust_prom ClusterShade=clust_shade
        ClusterTendency=clust_tend Contrast=contrast Correlation=corr DifferenceAverage=diff_avg
        DifferenceEntropy=diff_entr DifferenceVariance=diff_var Id=inv_diff Idm=inv_diff_mom
        Idmn=inv_diff_mom_norm Idn=inv_diff_norm Imc1=info_corr1 Imc2=info_corr2
        InverseVariance=inv_var JointAverage=joint_avg JointEnergy=energy JointEntropy=joint_entr
        MCC=max_corr MaximumProbability=joint_max SumAverage=sum_avg SumEntropy=sum_entr
        SumSquares=joint_var""",
    ),
    "gldm": _pairs(
        "ngl",
        """DependenceEntropy=dc_entr DependenceNonUniformity=dcnu
        DependenceNonUniformityNormalized=dcnu_norm DependenceVariance=dc_var
        GrayLevelNonUniformity=glnu GrayLevelVariance=gl_var HighGrayLevelEmphasis=hgce
        LargeDependenceEmphasis=hde LargeDependenceHighGrayLevelEmphasis=hdhge
        LargeDependenceLowGrayLevelEmphasis=hdlge LowGrayLevelEmphasis=lgce
        SmallDependenceEmphasis=lde SmallDependenceHighGrayLevelEmphasis=ldhge
        SmallDependenceLowGrayLevelEmphasis=ldlge""",
    ),
    "glrlm": _pairs(
        "rlm",
        """GrayLevelNonUniformity=glnu GrayLevelNonUniformityNormalized=glnu_norm
        GrayLevelVariance=gl_var HighGrayLevelRunEmphasis=hgre LongRunEmphasis=lre
        LongRunHighGrayLevelEmphasis=lrhge LongRunLowGrayLevelEmphasis=lrlge
        LowGrayLevelRunEmphasis=lgre RunEntropy=rl_entr RunLengthNonUniformity=rlnu
        RunLengthNonUniformityNormalized=rlnu_norm RunPercentage=r_perc RunVariance=rl_var
        ShortRunEmphasis=sre ShortRunHighGrayLevelEmphasis=srhge
        ShortRunLowGrayLevelEmphasis=srlge""",
    ),
    "glszm": _pairs(
        "szm",
        """GrayLevelNonUniformity=glnu GrayLevelNonUniformityNormalized=glnu_norm
        GrayLevelVariance=gl_var HighGrayLevelZoneEmphasis=hgze LargeAreaEmphasis=lze
        LargeAreaHighGrayLevelEmphasis=lzhge LargeAreaLowGrayLevelEmphasis=lzlge
        LowGrayLevelZoneEmphasis=lgze SizeZoneNonUniformity=zsnu
        SizeZoneNonUniformityNormalized=zsnu_norm SmallAreaEmphasis=sze
        SmallAreaHighGrayLevelEmphasis=szhge SmallAreaLowGrayLevelEmphasis=szlge
        ZoneEntropy=zs_entr ZonePercentage=z_perc ZoneVariance=zs_var""",
    ),
    "ngtdm": _pairs(
        "ngt",
        """Busyness=busyness Coarseness=coarseness Complexity=complexity Contrast=contrast
        Strength=strength""",
    ),
}
ON_REQUEST = ("Compactness1", "Compactness2", "SphericalDisproportion", "StandardDeviation")
"""Given only where a file names them."""
