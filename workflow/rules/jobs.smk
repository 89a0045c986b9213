# What all rules on a dataset share. Each takes one of these two, and adds its files and params.
# A rule that sets `resources` replaces them all.
rule light:
    log:
        f"{LOGS}/job.log",
    priority: urgency(0)
    resources:
        mem_mb=memory_for_table,
        runtime=time_for(1),
    run:
        run_stage(input, output, params, threads, log)


use rule light as heavy with:
    threads: threads_for_table
    resources:
        mem_mb=memory_for_table,
        runtime=time_for(10),


rule compile_kernels:
    """It takes no code digest: the kernel cache renews itself, and no result depends on this."""
    output:
        stamp="data/kernels/{estimator}.parquet",
    log:
        "data/logs/kernels/{estimator}.log",
    priority: 50
    resources:
        mem_mb=memory_mb(0),
        runtime=minutes(0, 1),
    params:
        takes(
            stage="kernels.compile_kernels",
            estimator="{estimator}",
        ),
    run:
        run_stage(input, output, params, threads, log)
