"""Names and file types that tools agree on. All are in lower case."""


def _names(text: str) -> frozenset[str]:
    return frozenset(name.strip() for name in text.split(","))


# Headings of a column that names features, so that its rows are not samples.
FEATURE_IDS = _names(
    """gene, genes, geneid, gene_id, gene id, gene_name, gene name, gene names, gene_symbol,
    gene symbol, hugo_symbol, ensembl_gene_id, transcript_id, id_ref, probe, probe_id, protein,
    protein ids, majority protein ids, metabolite, metabolite_name, metabolite_identification,
    database_identifier, compound, lipid, #otu id, otu id, otu, asv, taxon, clade_name, feature,
    feature_id, feature id, mirna"""
)
# Further headings of the feature names of a long table.
LONG_FEATURE_HEADINGS = _names("assay, analyte, variable, marker, target, species")
# Columns that describe the features, where those are in rows.
FEATURE_ANNOTATION = _names(
    """chr, chrom, chromosome, start, end, stop, strand, length, effectivelength, position, pos,
    description, entrez, entrezid, entrez_gene_id, taxid, ncbi_tax_id, clade_taxid, taxonomy, m/z,
    mz, rt, row m/z, row retention time, mass_to_charge, retention_time, retention time,
    chemical_shift, charge"""
)
# What a genotype file says of each person. It is annotation only beside a column "iid".
PEDIGREE = _names("fid, #fid, iid, #iid, sid, pat, mat, sex, phenotype, pheno1")
# Columns that usually describe the samples, but can be what was measured.
SAMPLE_ANNOTATION = _names(
    """batch, plate, run, lane, order, run_order, run order, injection, injection_order,
    injection order, replicate, group, class, label, condition, treatment, sex, gender, age, time,
    timepoint, visit, day, subject, subject_id, patient, patient_id, id, sample_id, total, sum,
    mean, average, depth, library_size, numotus"""
)
# Headings of a column of row numbers, besides pandas' "Unnamed: 0".
ROW_NUMBERS = _names(
    ", #, x, x.1, ...1, idx, index, level_0, no, no., nr, row, order, run_order, run order"
)
# What samples are called in the heading of their ids.
ID_WORDS = ("sample", "subject", "patient", "participant", "mouse", "animal", "barcode")
# Reads that HTSeq, STAR or HUMAnN could not assign, and MaxQuant's decoys and contaminants.
COUNTERS = _names(
    """__no_feature, __ambiguous, __too_low_aqual, __not_aligned, __alignment_not_unique,
    no_feature, too_low_aqual, not_aligned, alignment_not_unique, n_unmapped, n_multimapping,
    n_nofeature, n_ambiguous, unmapped, unintegrated, ungrouped"""
)
DECOY_PREFIXES = ("rev__", "con__")
# A table's last rows are summaries if one of them is a total. Alone, "MAX" is a gene.
TOTALS = _names("total, totals, grand total, sum, mean, average, avg, median")
SUMMARIES = TOTALS | _names(
    """sd, s.d., std, stdev, std dev, std. dev., standard deviation, se, sem, cv, cv%, %cv, rsd,
    var, variance, min, max, minimum, maximum, n, count"""
)

# Formats that are not read, and the way to a table that is.
_FROM_R = "an R file", 'In R, load it and save the table with write.csv(table, "table.csv")'
_BY_ANNDATA = "Read it with scanpy and save it with write_h5ad"
_EXPORT = "Export the table as CSV"
UNREAD_FORMATS = {
    ".rds": ("an RDS file", 'In R: write.csv(readRDS("file.rds"), "table.csv")'),
    ".rda": _FROM_R,
    ".rdata": _FROM_R,
    ".qza": ("a QIIME 2 artifact (QZA)", "Run `qiime tools export`, and give its .biom file"),
    ".mtx": ("a Matrix Market file", "Give the folder that has it with its features and barcodes"),
    ".adat": (
        "a SomaScan ADAT file",
        'Convert it to CSV. In R: library(SomaDataIO); adat <- read_adat("file.adat"); '
        'write.csv(adat[c("SampleId", getAnalytes(adat))], "table.csv", row.names = FALSE)',
    ),
    ".loom": ("a loom file", _BY_ANNDATA),
    ".vcf": ("a VCF file", "Run `plink2 --vcf FILE --export A`, and give its .raw file"),
    ".sav": ("an SPSS file", _EXPORT),
    ".dta": ("a Stata file", _EXPORT),
    ".sas7bdat": ("a SAS file", _EXPORT),
    ".mat": ("a MATLAB file", _EXPORT),
    ".npy": ("a NumPy file", _EXPORT),
    ".pkl": ("a pickle", _EXPORT),
    ".feather": ("a Feather file", "Save it as Parquet"),
    ".json": ("a JSON file", _EXPORT),
    ".numbers": ("an Apple Numbers file", _EXPORT),
    ".pdf": ("a PDF file", _EXPORT),
    ".docx": ("a Word file", _EXPORT),
    ".tar": ("a tar archive", "Unpack it, and give the table"),
}
